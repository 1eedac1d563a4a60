-- Run by nvim_test.go in a folder that Terraform has applied. It needs no provider, and so no trust.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, hints = screen.expect, screen.hints

local function edit(name)
  vim.cmd.edit(name)
  expect('the client in ' .. name, function() return #vim.lsp.get_clients({ bufnr = 0 }) end, 1)
  vim.cmd('%substitute/old/new/e')
end

local function labels()
  return vim.tbl_map(function(hint) return hint:match('".*"') end, hints())
end

local function shows(change)
  return function() return vim.list_contains(vim.tbl_values(labels()), change) end
end

vim.o.hidden = true
edit('more.tf.json')
expect('a hint in the JSON form', shows('"old" → "new"'), true)

for _, step in ipairs({
  { 'terraform.tfvars.json', '"old old" → "old new"' },
  { 'templates/a.tftpl', '"old old" → "new new"' },
  { 'templates/b.tpl', '"old" → "new"' },
}) do
  edit(step[1])
  edit('main.tf')
  expect('the hint after an edit of ' .. step[1], shows(step[2]), true)
end

edit('templates/c.tftpl')
assert(vim.bo.filetype == 'sh', 'a template lost its type to ' .. vim.bo.filetype)

for _, name in ipairs({ 'package.json', '../chart/_helpers.tpl' }) do
  vim.cmd.edit(name)
  assert(not require('planls.files').is_planned(0), 'planls would take ' .. name)
end

-- A server that was told to shut down is sent nothing more, whatever was on its way from it.
edit('main.tf')
local buf, client, sent = vim.api.nvim_get_current_buf(), vim.lsp.get_clients({ name = 'planls' })[1], {}
vim.cmd('Planls plan')
client:stop()
for _, way in ipairs({ 'request', 'notify' }) do
  client[way] = function(_, method)
    if debug.getinfo(2, 'S').source:find('lua/planls/', 1, true) then
      table.insert(sent, method)
    end
  end
end
require('planls.hints').detach(buf) -- or a request under way would hold back the next
vim.api.nvim_exec_autocmds('User', { pattern = 'PlanlsStatus', data = { client_id = client.id } })
vim.api.nvim_exec_autocmds('FocusGained', {})
require('planls.lenses').attach(client, buf)
assert(#sent == 0, 'sent after the shutdown: ' .. vim.inspect(sent))
print('all steps passed')
