# A root that reads an output of production's network.

data "terraform_remote_state" "network" {
  backend   = "local"
  workspace = "prod"
  config    = { workspace_dir = "../network/terraform.tfstate.d" }
}

resource "terraform_data" "database" {
  triggers_replace = data.terraform_remote_state.network.outputs.subnet
}
