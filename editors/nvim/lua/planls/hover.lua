-- Colours the diffs in a hover. Neovim bundles no parser for them, so they would be one flat colour.
local M = {}

local namespace = vim.api.nvim_create_namespace('planls.hover')
local groups = { ['+'] = 'PlanlsCreate', ['-'] = 'PlanlsDestroy', ['!'] = 'PlanlsUpdate' }

--- Does nothing unless buf is a hover over one of the client's buffers.
function M.colour(client, buf)
  local win = vim.fn.win_findbuf(buf)[1]
  if not (win and client.attached_buffers[vim.w[win]['textDocument/hover'] or false]) then
    return
  end
  local fence
  for row, line in ipairs(vim.api.nvim_buf_get_lines(buf, 0, -1, false)) do
    if line == fence then
      fence = nil
    elseif fence then
      local group = line:find('# forces replacement', 1, true) and 'PlanlsReplace' or groups[line:sub(1, 1)] or 'Comment'
      vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, 0, { end_col = #line, hl_group = group })
    else
      fence = line:match('^(```+)diff$')
    end
  end
end

return M
