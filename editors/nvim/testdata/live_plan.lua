-- Run by nvim_test.go in a folder that Terraform has applied. It looks only at what Neovim holds.
local plugin, newer_state = arg[1], arg[2]

local function expect(what, get, want)
  if not vim.wait(120000, function() return vim.deep_equal(get(), want) end, 20) then
    error(('%s: got %s, want %s'):format(what, vim.inspect(get()), vim.inspect(want)))
  end
end

local function hints()
  local found = vim.tbl_map(function(item)
    return item.inlay_hint.position.line + 1 .. ': ' .. item.inlay_hint.label
  end, vim.lsp.inlay_hint.get({ bufnr = 0 }))
  table.sort(found)
  return found
end

local function diagnostics()
  return vim.tbl_map(function(d)
    return ('%d %s: %s'):format(d.lnum + 1, vim.diagnostic.severity[d.severity], vim.split(d.message, '\n')[1])
  end, vim.diagnostic.get(0))
end

local function summary()
  local first = vim.lsp.codelens.get({ bufnr = 0 })[1]
  return first and first.lens.command.title
end

local function window_holds(text)
  return function()
    return vim.iter(vim.api.nvim_list_wins()):any(function(win)
      local lines = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(win), 0, -1, false)
      return table.concat(lines, '\n'):find(text) ~= nil
    end)
  end
end

vim.opt.runtimepath:append(plugin)
vim.lsp.enable('planls')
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
expect('its hover', window_holds('length%s+= 4 %-> 6 # forces replacement'), true)

local buffer = vim.api.nvim_get_current_win()
vim.lsp.get_clients({ name = 'planls' })[1]:exec_cmd(vim.lsp.codelens.get({ bufnr = 0 })[1].lens.command, { bufnr = 0 })
expect('the plan that its lens opens', window_holds('Plan: 1 to add, 0 to change, 1 to destroy'), true)
vim.api.nvim_set_current_win(buffer)

-- Nothing tells the server of this: it watches the state by itself.
assert(vim.uv.fs_rename(newer_state, 'terraform.tfstate'))
expect('the hints after the state changed', hints, {})
expect('the diagnostics after the state changed', diagnostics, {})
expect('the summary after the state changed', summary, 'No changes')

vim.cmd.undo()
expect('the hints against the new state', hints, { '1: -/+ replace', '2: forces replacement · was 6' })
print('all steps passed')
