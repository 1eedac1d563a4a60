name: rare
runtime: yaml
resources:
  spared:
    type: lab:Thing
    properties:
      zone: b
    options: { retainOnDelete: true }
  after:
    type: lab:Thing
    properties: { zone: a }
    options:
      aliases: ["urn:pulumi:dev::rare::lab:index:Thing::before"]
  looked:
    type: lab:Thing
    get: { id: there }
  adopted:
    type: lab:Thing
    options: { import: stray }
  first:
    type: lab:Thing
    properties:
      zone: b
    options: { deleteBeforeReplace: true }
  second:
    type: lab:Thing
    properties:
      zone: ${first.arn}
  code:
    type: lab:Thing
    properties:
      spec:
        file: { fn::stringAsset: two }
        policy:
          fn::toJSON:
            effect: deny
            actions: [read]
  own:
    type: pulumi:providers:lab
