local M = {}

local links = {
  Create = 'Added',
  Update = 'Changed',
  Replace = 'DiagnosticWarn',
  Destroy = 'Removed',
  Other = 'DiagnosticHint',
  Stale = 'Comment',
  Pending = 'Comment',
  Hint = 'ColorColumn', -- a background, or a hint would look like code
}

local function define()
  for name, link in pairs(links) do
    vim.api.nvim_set_hl(0, 'Planls' .. name, { link = link, default = true })
  end
  vim.api.nvim_set_hl(0, 'PlanlsAssumed', { italic = true, underdashed = true, cterm = { italic = true }, default = true })
  vim.api.nvim_set_hl(0, 'PlanlsName', { bold = true, default = true })
end

function M.define()
  define()
  vim.api.nvim_create_autocmd('ColorScheme', { group = vim.api.nvim_create_augroup('planls.highlights', {}), callback = define })
end

local by_action = { create = 'PlanlsCreate', update = 'PlanlsUpdate', replace = 'PlanlsReplace', destroy = 'PlanlsDestroy' }
by_action[''] = 'Comment' -- a component or a deployment in which nothing changes

--- The groups for a hint, given its data, which are laid over one another.
function M.of(data)
  local colour = by_action[data.action] or 'PlanlsOther'
  if data.certainty == 'stale' then
    colour = 'PlanlsStale'
  elseif data.pending and data.action ~= 'destroy' and data.action ~= 'replace' then
    colour = 'PlanlsPending'
  end
  return { 'PlanlsHint', colour, (data.certainty == 'assumed' or data.certainty == 'deferred') and 'PlanlsAssumed' or nil }
end

--- The group for each style of the plan's document.
M.styles = {
  strong = 'PlanlsName',
  removed = 'PlanlsDestroy',
  replaced = 'PlanlsReplace',
  added = 'PlanlsCreate',
  changed = 'PlanlsUpdate',
  note = 'PlanlsOther',
  muted = 'Comment',
}

return M
