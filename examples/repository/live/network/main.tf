# One root with two environments: the workspaces dev and prod, each with a var file of its name.

variable "cidr" { type = string }

module "network" {
  source = "../../modules/network"
  cidr   = var.cidr
}

output "subnet" { value = module.network.subnet }
