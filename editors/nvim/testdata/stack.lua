-- Run by nvim_test.go in a copy of examples/stack.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, hints = screen.expect, screen.hints

local function replace(old, new)
  assert(vim.fn.search(old, 'w') > 0, old)
  vim.api.nvim_set_current_line((vim.api.nvim_get_current_line():gsub(vim.pesc(old), new)))
end

vim.cmd.edit('deployments.tfdeploy.hcl')
expect('the hints of the deployments', hints, { '1: +2 ~1 · 1 deferred · selected [PlanlsUpdate]', '8: no changes [Comment]' })
-- The command takes its choices from the status, which may follow the first hints.
expect('the status', function() return require('planls').status():find('^dev') ~= nil end, true)
vim.cmd('Planls env prod')
expect('the hints after choosing another', hints, { '1: +2 ~1 · 1 deferred [PlanlsUpdate]', '8: no changes · selected [Comment]' })

vim.cmd.edit('main.tfcomponent.hcl')
expect('the hints of the components', hints, { '13: no changes [Comment]', '22: no changes [Comment]', '33: no changes [Comment]' })
replace('shop:1.4', 'shop:1.5')
expect('the hints of an edited input', hints, {
  '13: no changes [Comment]',
  '22: ~3 [PlanlsUpdate]',
  '25: updates 3 [PlanlsUpdate]',
  '33: no changes [Comment]',
})

vim.cmd.split('app/main.tf')
expect('the hints in its module', hints, { '11: ~ update 3 [PlanlsUpdate]', '14: "shop:1.4" → "shop:1.5" [PlanlsUpdate]' })

vim.cmd.edit('packer.pkr.hcl')
vim.wait(0) -- Neovim attaches in a scheduled call
assert(vim.bo.filetype == 'hcl' and #vim.lsp.get_clients({ bufnr = 0 }) == 0, 'planls took a file that is no stack\'s')
print('all steps passed')
