-- Run by nvim_test.go at the top of the repository that editors.Story makes.
local screen = dofile(vim.fs.dirname(arg[0]) .. '/screen.lua')
local expect, hints = screen.expect, screen.hints

local told = {}
vim.notify = function(message) table.insert(told, message) end
local function await_message(pattern)
  expect('a message with ' .. pattern, function()
    return vim.iter(told):any(function(message) return message:find(pattern) end) or told
  end, true)
  told = {}
end

local function status()
  return (vim.api.nvim_eval_statusline("%{v:lua.require'planls'.status()}", { maxwidth = 200 }).str:gsub(' · state .*', ''))
end

local function hint_on(line)
  return function()
    return vim.iter(hints()):find(function(hint) return vim.startswith(hint, line .. ':') end)
  end
end

local function place()
  return vim.fn.expand('%:.') .. ':' .. vim.fn.line('.')
end

local function follow(pattern)
  assert(vim.fn.search(pattern, 'cw') > 0, pattern)
  vim.cmd.normal(vim.keycode('<CR>'))
end

local function back_to_source()
  vim.cmd('buffer! shop/main.tf | silent only!')
end

vim.cmd('Planls plan')
await_message('this buffer has no plan')
vim.cmd('help :Planls-why')
screen.await_text('Show the chain of causes')
vim.cmd.helpclose()

-- An untrusted folder starts no provider.
vim.cmd.edit('shop/main.tf')
local source = vim.api.nvim_get_current_win()
expect('the status before trust', status, 'prod  not trusted')
screen.settle()
assert(not vim.uv.fs_stat('provider-started'), 'a provider was started in an untrusted folder')
vim.cmd('Planls trust')
expect('the status after trust', status, 'prod  no changes')
assert(vim.uv.fs_stat('provider-started'), 'the provider leaves no mark, so its absence proved nothing')

-- Type without saving.
vim.cmd('normal! 2G$r6')
expect('the hint of a block', hint_on(5), '5: -/+ replace [PlanlsReplace]')
expect('the hint of an argument', hint_on(6), '6: forces replacement · was 4 [PlanlsReplace]')
expect('the status', status, 'prod  ±4')
expect('the lens', screen.summary, '4 to replace')
vim.lsp.inlay_hint.enable(true) -- as many configurations do
vim.cmd('Planls toggle')
expect('hidden hints', hints, {})
vim.cmd('Planls toggle')
expect('hints shown again', hint_on(5), '5: -/+ replace [PlanlsReplace]')

vim.cmd('normal! 5G$B')
vim.lsp.buf.hover()
expect('the hover', function() return screen.colour('planls.hover', '4 %-> 6 # forces replacement') end, 'PlanlsReplace')
assert(#vim.lsp.inlay_hint.get({ bufnr = 0 }) == 0, 'the hints are shown twice')

-- The plan follows edits, and leads back to the source.
vim.cmd('Planls')
screen.await_text('4 %-> 6.*\n4 to replace')
expect('a colour in the plan', function() return screen.colour('planls.windows', '^random_string.suffix$') end, 'PlanlsName')
vim.api.nvim_buf_set_lines(vim.api.nvim_win_get_buf(source), 1, 2, true, { '  length = 7' })
screen.await_text('4 %-> 7.*\n4 to replace')
follow('module.app.terraform_data.worker')
expect('a link of the plan', place, 'shop/app/main.tf:3')
expect('a hint in a module', hint_on(3), '3: -/+ replace 2 [PlanlsReplace]')
back_to_source()

vim.cmd('normal! 10G')
vim.cmd('Planls why')
screen.await_text('main.tf:2')
follow([[main.tf:2\>]])
expect('a link of the chain of causes', place, 'shop/main.tf:2')
back_to_source()

-- A half-typed line keeps the last result, and looks stale.
vim.fn.setline(7, '  special = ')
expect('a stale hint', hint_on(5), '5: -/+ replace (stale) [PlanlsStale]')
vim.fn.setline(7, '  special = false')
vim.fn.setline(2, '  length = 4')
expect('the hints of the first text', hints, {})

-- The error of a new block is listed once, however many instances that has.
vim.fn.append('$', { 'resource "terraform_data" "new" {', '  count = 2', '  input = terraform_data.cache.i', '}' })
expect('the errors of a new block', function()
  local errors = vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
  return vim.tbl_map(function(error) return error.message:match('^Unsupported attribute') or error.message end, errors)
end, { 'Unsupported attribute' })
vim.cmd('$-3,$delete')

-- A rename destroys, until the fix is applied.
vim.fn.setline(14, 'resource "terraform_data" "store" {')
expect('the status of a rename', status, 'prod  +1 -1')
vim.cmd('Planls changes')
expect('the quickfix list', function() return vim.tbl_map(function(item) return item.text end, vim.fn.getqflist()) end,
  { 'destroy terraform_data.cache · not in the configuration', 'create terraform_data.store' })
vim.cmd('cc 2')
expect('an item of the quickfix list', place, 'shop/main.tf:14')
back_to_source()
vim.cmd('Planls markdown')
await_message('copied the plan')
assert(vim.fn.getreg(vim.fn.has('clipboard') == 1 and '+' or '"'):find('### 1 to destroy, 1 to add', 1, true))
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title == 'Add a moved block: 0 to destroy' end })
expect('the status after the fix', status, 'prod  →1')
screen.await_text('moved {\n  from = terraform_data.cache\n  to   = terraform_data.store\n}')
vim.cmd('edit!')
expect('the status of the saved file', status, 'prod  no changes')

-- Switch environment.
expect('completed subcommands', function() return vim.fn.getcompletion('Planls t', 'cmdline') end, { 'toggle', 'trust', 'try' })
expect('completed environments', function() return vim.fn.getcompletion('Planls env ', 'cmdline') end, { 'prod', 'staging' })
vim.cmd('Planls env nowhere')
await_message('no environment nowhere. Choose from: prod, staging')
vim.cmd('Planls env staging')
expect('the status of staging', status, 'staging  ~1 ?')
expect('the hint of staging', hint_on(19), '19: "large" → "small" [PlanlsUpdate]')
expect('the lens, though nothing was typed', screen.summary, '1 to change · 1 assumed · 1 caveat')
vim.fn.setline(15, '  input = lower(var.engine)')
expect('an assumed hint', hint_on(15), '15: ? may change [PlanlsUpdate PlanlsAssumed]')
vim.cmd('Planls verify')
await_message('write shop/main.tf first')
vim.cmd('edit!')
vim.ui.select = function(items, _, choose) choose(items[1]) end
vim.cmd('Planls env')
expect('the status of prod', status, 'prod  no changes')

vim.cmd('Planls load shop/saved.json')
expect('the hint of a saved plan', hint_on(19), '19: "large" → "huge" (saved) [PlanlsUpdate]')
vim.cmd('Planls load')
expect('the hints of the live plan', hints, {})
vim.cmd('Planls verify')
await_message('agree')
vim.cmd('Planls reload')

vim.cmd('checkhealth planls')
screen.await_text('OK.*planls: shop.*Provider%s+hashicorp/random')
vim.cmd.quit()

-- What is pending is dimmed and folded. This repository has a server of its own.
local function quickfix()
  return vim.tbl_map(function(item) return item.text end, vim.fn.getqflist())
end
vim.cmd.edit('branch/main.tf')
expect('the status of a branch', status, 'branch  ±1 · pending ~1 -1')
expect('a pending hint', hint_on(7), '7: "shop" → "payments" (pending) [PlanlsPending]')
expect('a pending destroy', hint_on(12), '12: - destroy 1 of 2 ("bob") (pending) [PlanlsDestroy]')
vim.cmd('Planls changes')
local own = 'replace terraform_data.database · by triggers_replace'
local destroy = 'destroy terraform_data.user[1] · "bob" · out of range for count (pending)'
expect('the folded list', quickfix, { own, destroy, '1 more pending · :Planls changes all' })
vim.cmd('cclose')
vim.cmd('Planls base HEAD')
expect('the status with another base', status, 'branch  pending ~1 ±1 -1')
vim.cmd('Planls changes')
expect('a list of nothing else', quickfix, { destroy, own .. ' (pending)', 'update terraform_data.tagged (pending)' })
vim.cmd('cclose')
vim.lsp.get_clients({ bufnr = 0 })[1]:stop()
expect('the status without a server', status, '')
vim.cmd('edit!')
expect('the same base after a restart', status, 'branch  pending ~1 ±1 -1')
vim.cmd('Planls base') -- which picks the first
expect('a hint that fits', hint_on(2), '2: forces replacement · was "postgres-16" [PlanlsReplace]')
vim.cmd('60vsplit')
vim.api.nvim_exec_autocmds('WinResized', {}) -- with no screen, Neovim does not
expect('a hint in a narrow window', hint_on(2), '2: forces replacement … [PlanlsReplace]')
vim.lsp.get_clients({ bufnr = 0 })[1]:stop()
back_to_source()

-- Nothing stays on show that a server no longer stands behind.
vim.fn.setline(2, '  length = 5')
expect('a hint before the server ends', hint_on(5), '5: -/+ replace [PlanlsReplace]')
vim.lsp.get_clients({ bufnr = 0 })[1]:stop()
expect('the hints after the server ended', hints, {})
expect('the status after the server ended', status, '')
assert(#told == 0, vim.inspect(told))
print('all steps passed')
