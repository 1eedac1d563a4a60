local M = {}

--- The plan of a buffer's root in a few characters, for a statusline. It is empty for other buffers.
--- @param buf integer? defaults to the current buffer
--- @return string
function M.status(buf)
  local root = require('planls.roots').of(buf or 0)
  if not root then
    return ''
  end
  local busy = root.activity ~= '' and not root.state:lower():find(root.activity:lower(), 1, true)
  local parts = vim.tbl_filter(function(part)
    return part ~= ''
  end, { root.brief, root.state, busy and root.activity:lower() .. '…' or '' })
  -- Some statuslines evaluate what follows a percent sign, and names come from the repository.
  return (table.concat(parts, ' · '):gsub('%%', '％'))
end

return M
