include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../modules//network"
}

inputs = {
  cidr = "10.1.0.0/16" # It was applied with 10.0.0.0/16.
}
