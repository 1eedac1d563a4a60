deployment "dev" {
  inputs = {
    zones = 2
    size  = "medium"
  }
}

deployment "prod" {
  inputs = {
    zones = 3
    size  = "large"
  }
}
