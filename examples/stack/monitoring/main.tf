terraform {
  required_providers {
    terraform = { source = "terraform.io/builtin/terraform" }
  }
}

variable "servers" { type = set(string) }

resource "terraform_data" "alarm" {
  for_each = var.servers
  input    = "cpu > 90%"
}
