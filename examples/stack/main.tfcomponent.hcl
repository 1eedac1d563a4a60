# A stack that needs only the built-in provider. Its states were made by Terraform when dev had one
# small server. Run `planls plan` here, or open this folder in your editor and change an input.

required_providers {
  terraform = { source = "terraform.io/builtin/terraform" }
}

provider "terraform" "this" {}

variable "zones" { type = number }
variable "size" { type = string }

component "network" {
  source = "./network"
  inputs = {
    cidr  = "10.0.0.0/16"
    zones = var.zones
  }
  providers = { terraform = provider.terraform.this }
}

component "app" {
  source = "./app"
  inputs = {
    image   = "shop:1.4"
    size    = var.size
    subnets = component.network.subnets
  }
  providers = { terraform = provider.terraform.this }
}

# Its alarms are keyed by server id, so they are deferred while a server has yet to be created.
component "monitoring" {
  source    = "./monitoring"
  inputs    = { servers = component.app.servers }
  providers = { terraform = provider.terraform.this }
}
