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
-- Every deployment counts, and "no changes" is not said of one beside the changes of another.
local of_dev = { '13: +1 in dev [PlanlsCreate]', '22: +1 ~1 in dev [PlanlsUpdate]', '33: 1 deferred in dev [PlanlsOther PlanlsAssumed]' }
expect('the hints of the components', hints, of_dev)
replace('shop:1.4', 'shop:1.5')
expect('the hints of an edited input', hints, {
  of_dev[1],
  '22: ~3 in prod · +1 ~1 in dev [PlanlsUpdate]',
  '25: updates 4 in prod, dev [PlanlsUpdate]',
  of_dev[3],
})

vim.cmd.split('app/main.tf')
expect('the hints in its module', hints, {
  '11: ~ update 4 in prod, dev · + create 1 in dev [PlanlsUpdate]',
  '14: "shop:1.4" → "shop:1.5" [PlanlsUpdate]',
  '15: "small" → "medium" · in dev [PlanlsUpdate]',
})

vim.cmd.edit('packer.pkr.hcl')
vim.wait(0) -- Neovim attaches in a scheduled call
assert(vim.bo.filetype == 'hcl' and #vim.lsp.get_clients({ bufnr = 0 }) == 0, 'planls took a file that is no stack\'s')
print('all steps passed')
