environment "dev" {
  state = "state/dev.json"
}

environment "prod" {
  state = "state/prod.json"
}
