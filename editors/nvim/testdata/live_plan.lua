-- Run by nvim_test.go in a folder that Terraform has applied.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, diagnostics, summary = screen.expect, screen.diagnostics, screen.summary
local newer_state = arg[1]

-- The story has the coloured hints. These are Neovim's own.
vim.g.planls_hints = 'plain'
local function hints()
  local found = vim.tbl_map(function(item)
    return item.inlay_hint.position.line + 1 .. ': ' .. item.inlay_hint.label
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
  table.sort(found)
  return found
end

vim.cmd.edit('main.tf')

-- The folder starts out untrusted, and the code action trusts it.
expect('the notice', function() return #diagnostics() == 1 and diagnostics()[1]:find('not trusted') ~= nil end, true)
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('trust') ~= nil end })
expect('the summary of an applied folder', summary, 'No changes')
expect('the diagnostics of an applied folder', diagnostics, {})
expect('the hints of an applied folder', hints, {})

vim.cmd('normal! 2G$r6')
expect('the hints of an unsaved edit', hints, { '1: -/+ replace', '2: forces replacement · was 4' })
expect('its warning', diagnostics, { '1 WARN: random_string.suffix will be replaced: forced by length' })
expect('its summary', summary, '1 to replace')
vim.cmd('normal! 1G$B')
vim.lsp.buf.hover()
screen.await_text('length%s+= 4 %-> 6 # forces replacement')

local source = vim.api.nvim_get_current_win()
vim.lsp.get_clients({ name = 'planls' })[1]:exec_cmd(screen.lens().command, { bufnr = 0 })
screen.await_text('\n1 to replace') -- the plan that the lens opens
vim.api.nvim_set_current_win(source)

-- Nothing tells the server of this: it watches the state by itself.
assert(vim.uv.fs_rename(newer_state, 'terraform.tfstate'))
expect('the hints after the state changed', hints, {})
expect('the diagnostics after the state changed', diagnostics, {})
expect('the summary after the state changed', summary, 'No changes')

vim.cmd.undo()
expect('the hints against the new state', hints, { '1: -/+ replace', '2: forces replacement · was 6' })
print('all steps passed')
