-- The choice of the unit in view, which is kept by folder from one session to the next, and the trial
-- of a unit that is not planned.
local roots = require('planls.roots')

local M = {}

local store = vim.fs.joinpath(vim.fn.stdpath('state'), 'planls', 'units.json')

--- The id of the unit that was picked, by the URI of a folder. A store that is lost only forgets them.
local function read()
  local ok, picked = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(store)))
  end)
  return ok and type(picked) == 'table' and picked or {}
end

--- What is still to be sent to each client, in the same form.
local unsent = setmetatable({}, { __mode = 'k' })

local function selectable(unit)
  return not unit.downstream
end

local function not_planned(unit)
  return unit.notPlanned ~= ''
end

--- Runs act on the unit of that name or id, or on one that the user picks.
local function choose(units, name, prompt, describe, act)
  if name == '' then
    return vim.ui.select(units, { prompt = prompt, format_item = describe }, function(unit)
      return unit and act(unit)
    end)
  end
  local unit = vim.iter(units):find(function(one)
    return one.name == name or one.id == name
  end)
  if unit then
    return act(unit)
  end
  local names = vim.tbl_map(function(one)
    return one.name
  end, units)
  roots.tell(('there is no such unit as %s. Choose from: %s'):format(name, table.concat(names, ', ')), vim.log.levels.ERROR)
end

function M.select(root, name)
  local uri = vim.uri_from_bufnr(0)
  local document = vim.list_contains(root.documents, uri) and uri or root.documents[1]
  local units = vim.tbl_filter(selectable, root.units)
  choose(units, name, 'The unit in view', function(unit)
    return ('%s%s: %s'):format(unit.name, unit == root.units[1] and ' (in view)' or '', unit.summary)
  end, function(unit)
    roots.execute(root, 'planls.chooseUnit', { document, unit.id }, function()
      local picked = read() -- another Neovim may have written since
      picked[vim.fs.dirname(document)] = unit.id
      vim.fn.mkdir(vim.fs.dirname(store), 'p')
      vim.fn.writefile({ vim.json.encode(picked) }, store)
    end)
  end)
end

--- The server finds units in the background, so a choice is sent once its unit is among them.
function M.restore(client)
  unsent[client] = unsent[client] or read()
  for _, root in ipairs(roots.all()) do
    for _, document in ipairs(root.client == client and not client:is_stopped() and root.documents or {}) do
      local folder = vim.fs.dirname(document)
      local id = unsent[client][folder]
      if vim.iter(root.units):any(function(unit) return unit.id == id end) then
        unsent[client][folder] = nil
        roots.execute(root, 'planls.chooseUnit', { document, id })
      end
    end
  end
end

function M.try(root, name)
  local units = vim.tbl_filter(not_planned, root.units)
  if #units == 0 then
    return roots.tell('every unit is planned')
  end
  choose(units, name == '' and #units == 1 and units[1].id or name, 'The unit to try', function(unit)
    return unit.name .. ': ' .. unit.notPlanned
  end, function(unit)
    roots.execute(root, 'planls.planUnit', { root.uri, unit.id })
  end)
end

local function completion(wanted)
  return function(_, root)
    return vim.iter(root and root.units or {}):filter(wanted):map(function(unit)
      return unit.name
    end):totable()
  end
end

M.complete_selectable = completion(selectable)
M.complete_not_planned = completion(not_planned)

return M
