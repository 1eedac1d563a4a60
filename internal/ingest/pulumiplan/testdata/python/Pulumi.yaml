name: farm
runtime: python
