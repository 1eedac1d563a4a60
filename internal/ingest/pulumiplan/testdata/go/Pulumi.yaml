name: mill
runtime: go
