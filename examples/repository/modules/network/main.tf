# A module that both environments use. terraform_data stands in for a cloud's resources.

variable "cidr" { type = string }

resource "terraform_data" "vpc" {
  triggers_replace = var.cidr
}

resource "terraform_data" "subnet" {
  triggers_replace = [terraform_data.vpc.id, cidrsubnet(var.cidr, 8, 1)]
}

output "subnet" { value = terraform_data.subnet.id }
