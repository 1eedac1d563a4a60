-- What Neovim shows, for the scripts that nvim_test.go runs. Nothing here asks the server.
local M = {}

-- With no screen, Neovim is 80 columns wide and cannot be resized. Its windows count double, so that hints fit whole.
local getwininfo = vim.fn.getwininfo
vim.fn.getwininfo = function(...)
  return vim.tbl_map(function(info)
    return vim.tbl_extend('force', info, { width = 2 * info.width })
  end, getwininfo(...))
end

--- Waits until get returns want.
function M.expect(what, get, want)
  if not vim.wait(180000, function() return vim.deep_equal(get(), want) end, 20) then
    error(('%s: got %s, want %s\n%s'):format(what, vim.inspect(get()), vim.inspect(want), M.text()), 2)
  end
end

local function marks(buf, namespace)
  return vim.api.nvim_buf_get_extmarks(buf, vim.api.nvim_create_namespace(namespace), 0, -1, { details = true })
end

--- The hints of the current buffer, with the highlight groups above their background.
function M.hints()
  return vim.tbl_map(function(mark)
    local label, groups = unpack(mark[4].virt_text[2])
    return ('%d: %s [%s]'):format(mark[2] + 1, vim.trim(label), table.concat(groups, ' ', 2))
  end, marks(0, 'planls.hints'))
end

function M.diagnostics()
  return vim.tbl_map(function(d)
    return ('%d %s: %s'):format(d.lnum + 1, vim.diagnostic.severity[d.severity], vim.split(d.message, '\n')[1])
  end, vim.diagnostic.get(0))
end

function M.lens()
  if vim.fn.has('nvim-0.12') == 0 then
    return vim.lsp.codelens.get(0)[1]
  end
  return (vim.lsp.codelens.get({ bufnr = 0 })[1] or {}).lens
end

function M.summary()
  return M.lens() and M.lens().command.title
end

--- The text of every window.
function M.text()
  return vim.iter(vim.api.nvim_list_wins()):map(function(win)
    return table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(win), 0, -1, false), '\n')
  end):join('\n')
end

function M.await_text(pattern)
  M.expect('a window with ' .. pattern, function() return M.text():find(pattern) ~= nil end, true)
end

--- The highlight group that a namespace gives to some text in any window.
function M.colour(namespace, pattern)
  for _, win in ipairs(vim.api.nvim_list_wins()) do
    local buf = vim.api.nvim_win_get_buf(win)
    for _, mark in ipairs(marks(buf, namespace)) do
      if vim.api.nvim_buf_get_text(buf, mark[2], mark[3], mark[2], mark[4].end_col, {})[1]:find(pattern) then
        return mark[4].hl_group
      end
    end
  end
end

--- Waits for the plan of every edit so far, so that a hover or an action that is asked for once is of it.
function M.settle()
  local params = { command = 'planls.planText', arguments = { vim.uri_from_bufnr(0) } }
  assert(assert(vim.lsp.get_clients({ name = 'planls' })[1]:request_sync('workspace/executeCommand', params, 180000, 0)).result)
end

return M
