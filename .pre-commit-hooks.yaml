- id: planls
  name: planls
  description: Stops a commit that would destroy or replace an object. It needs planls on the PATH.
  entry: planls plan -affected -format=clear
  args: ["-fail-on=destroy,replace"]
  language: system
  # pre-commit names no deleted file, so a commit that only deletes would otherwise go unchecked.
  always_run: true
  require_serial: true
