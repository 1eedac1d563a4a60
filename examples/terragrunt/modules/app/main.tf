variable "stage" {
  type = string
}

variable "subnet" {
  type = string
}

variable "servers" {
  type = number
}

resource "terraform_data" "server" {
  count = var.servers

  input            = "${var.stage}-web-${count.index}"
  triggers_replace = var.subnet
}
