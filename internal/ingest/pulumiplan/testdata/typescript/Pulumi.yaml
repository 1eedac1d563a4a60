name: mine
runtime: nodejs
