# Applied as 10.2.0.0/16. Nothing else has been edited since.
cidr = "10.9.0.0/16"
