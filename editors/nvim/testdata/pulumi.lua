-- Run by nvim_test.go at the top of the repository that pulumitest.Repository makes.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, hints = screen.expect, screen.hints

vim.env.PATH = vim.fn.getcwd() .. '/bin:' .. vim.env.PATH
vim.notify = function() end

local function status()
  return (require('planls').status():gsub(' · previewed .*', ''))
end

local function some_hints(first, last)
  return function()
    return vim.list_slice(hints(), first, last)
  end
end

-- These are opened first, so that they have had their chance by the time that the others attach.
local strangers = {}
vim.fn.mkdir('shop/node_modules/lab', 'p')
for _, name in ipairs({ 'tools/other.js', 'shop/node_modules/lab/index.js', 'shop/compose.yaml' }) do
  vim.cmd.edit(name)
  assert(vim.bo.filetype ~= '', name)
  strangers[name] = vim.api.nvim_get_current_buf()
end

vim.cmd.edit('demo/Pulumi.yaml')
expect('the status before trust', status, 'demo  not trusted')
vim.cmd('Planls trust')
expect('the status after trust', status, 'demo  no preview')
assert(not vim.uv.fs_stat('demo/runs'), 'the program was run unasked')
vim.cmd('Planls preview')
expect('the hints on YAML', some_hints(1, 4), {
  '3: - destroy lab:index:Thing::old [PlanlsDestroy]',
  '4: ~ update · removes note [PlanlsUpdate]',
  '8: sensitive value changes [PlanlsUpdate]',
  '11: "web" → "site" [PlanlsUpdate]',
})
expect('the status', status, 'dev  +1 ~3 ±2 -1')

vim.cmd.edit('shop/index.js')
expect('the status of the other project', status, 'shop  no preview')
vim.cmd('Planls preview')
expect('the hints on JavaScript', some_hints(1, 3), {
  '4: +/- replace · forced by zone: "a" → "b" [PlanlsReplace]',
  '6: ~ update · password: sensitive value changes · 1 more [PlanlsUpdate]',
  '13: + create 1 of 3 [PlanlsCreate]',
})
expect('the diagnostics', screen.diagnostics, { '4 WARN: lab:index:Thing::db will be replaced: forced by zone' })
vim.api.nvim_buf_set_lines(0, 0, 0, false, { '// new' })
expect('a hint after an edit', some_hints(3, 3), { '14: + create 1 of 3 (stale) [PlanlsStale]' })

for name, buf in pairs(strangers) do
  assert(#vim.lsp.get_clients({ bufnr = buf }) == 0, 'the client attached to ' .. name)
end
print('all steps passed')
