-- Neovim's plugin managers look only at the top of a repository. The plugin itself is in editors/nvim.
local checkout = vim.fn.fnamemodify(debug.getinfo(1, 'S').source:sub(2), ':p:h:h')
vim.opt.runtimepath:append(checkout .. '/editors/nvim')
dofile(checkout .. '/editors/nvim/plugin/planls.lua')
