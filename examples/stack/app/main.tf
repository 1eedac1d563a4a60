terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

variable "image" { type = string }
variable "size" { type = string }
variable "subnets" { type = list(string) }

resource "terraform_data" "server" {
  count = length(var.subnets)
  input = {
    image = var.image
    size  = var.size
  }
  triggers_replace = var.subnets[count.index]
}

output "servers" {
  value = terraform_data.server[*].id
}
