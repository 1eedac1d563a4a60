variable "stage" {
  type = string
}

variable "cidr" {
  type = string
}

resource "terraform_data" "subnet" {
  input            = "${var.stage}-private"
  triggers_replace = cidrsubnet(var.cidr, 8, 1)
}

output "subnet" {
  value = terraform_data.subnet.id
}
