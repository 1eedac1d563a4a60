-- The plan's changes as a quickfix list. Those that are pending come last, and are folded into one line.
local roots = require('planls.roots')

local M = {}

local function item_of(unit, heading, entry)
  local address = unit and entry.id:sub(#unit.id + #': ' + 1) or entry.id
  local text = (unit and unit.label .. ': ' or '') .. heading .. ' ' .. address .. (entry.detail ~= '' and ' · ' .. entry.detail or '')
  return {
    filename = entry.location and vim.uri_to_fname(entry.location.uri),
    lnum = entry.location and entry.location.range.start.line + 1,
    text = entry.pending and text .. ' (pending)' or text,
    user_data = { action = entry.action },
  }
end

--- Returns the items of the work's own changes, and those of the pending ones.
local function items_of(tree)
  local own, pending = {}, {}
  local function add(unit, heading, entry)
    for _, child in ipairs(entry.children) do
      add(unit, heading, child)
    end
    if #entry.children == 0 then
      table.insert(entry.pending and pending or own, item_of(unit, heading, entry))
    end
  end
  local function add_headings(unit, headings, below_pending)
    for _, heading in ipairs(headings) do
      if heading.pending and not below_pending then
        add_headings(unit, heading.children, true)
      else
        add(unit, heading.action ~= '' and heading.action or 'change', heading)
      end
    end
  end
  if #tree == 0 or not tree[1].unit then
    add_headings(nil, tree)
    return own, pending
  end
  for _, unit in ipairs(tree) do
    add_headings(unit, unit.children)
    if #unit.children == 0 then
      table.insert(own, { text = unit.label .. ': ' .. unit.detail .. (unit.notPlanned and ' · :Planls try ' .. unit.label or '') })
    end
  end
  return own, pending
end

--- Keeps of some pending items those that lose an object, and counts the rest.
local function folded(pending)
  local kept = vim.tbl_filter(function(item)
    return item.user_data.action == 'destroy' or item.user_data.action == 'replace'
  end, pending)
  if #kept < #pending then
    table.insert(kept, { text = ('%d more pending · :Planls changes all'):format(#pending - #kept) })
  end
  return kept
end

function M.fill(root, argument)
  roots.request(root, 'planls/changes', { uri = root.uri }, function(tree)
    local items, pending = items_of(tree)
    local has_own = vim.iter(items):any(function(item)
      return item.user_data ~= nil
    end)
    vim.list_extend(items, has_own and argument ~= 'all' and folded(pending) or pending)
    local summary = (roots.named(root.uri) or root).summary
    if #items == 0 then
      return roots.tell(summary)
    end
    vim.fn.setqflist({}, ' ', { title = 'planls: ' .. summary, items = items })
    vim.cmd('botright copen')
  end)
end

return M
