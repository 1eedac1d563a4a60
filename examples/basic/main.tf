# A root to try planls on. It uses only the built-in provider, so there is nothing to install.
# Terraform wrote terraform.tfstate for an earlier version of this file, which also had a bastion.

variable "release" {
  type    = string
  default = "1.5.0"
}

resource "terraform_data" "database" {
  input            = { storage_gb = 50 }
  triggers_replace = { engine = "postgres-17" }
}

resource "terraform_data" "network" {
  input = { cidr = "10.0.0.0/16" }
}

resource "terraform_data" "web" {
  input = {
    image    = "shop:${var.release}"
    replicas = 2
    network  = terraform_data.network.id
  }
}

resource "terraform_data" "cache" {
  input = { memory_gb = 4 }
}

output "image" {
  value = terraform_data.web.input.image
}
