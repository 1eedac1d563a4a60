terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

variable "cidr" { type = string }
variable "zones" { type = number }

resource "terraform_data" "network" {
  triggers_replace = var.cidr
}

resource "terraform_data" "subnet" {
  count            = var.zones
  input            = cidrsubnet(var.cidr, 8, count.index)
  triggers_replace = terraform_data.network.id
}

output "subnets" {
  value = terraform_data.subnet[*].id
}
