-- The choice of the base, which outlasts a restart of the server.
local roots = require('planls.roots')

local M = {}

--- By repository: the revision that was chosen, and the id of the client that has been told.
local choices = {}

function M.select(root, revision)
  local function choose(chosen)
    if chosen then
      roots.execute(root, 'planls.chooseBase', { root.uri, chosen }, function()
        choices[root.repository] = chosen ~= '' and { revision = chosen, told = root.client.id } or nil
      end)
    end
  end
  if revision ~= '' then
    return choose(revision)
  end
  roots.request(root, 'planls/bases', { uri = root.uri }, function(names)
    vim.ui.select(vim.list_extend({ '', 'HEAD' }, names), {
      prompt = 'What this work starts from',
      format_item = function(item)
        return item == '' and '(the default branch)' or item == root.base and item .. ' (in use)' or item
      end,
    }, choose)
  end)
end

--- A revision that is gone by now gives an error, and leaves the default in place.
function M.restore(client)
  for _, root in ipairs(roots.all()) do
    local choice = choices[root.repository]
    if choice and choice.told < client.id and root.client == client and not client:is_stopped() then
      choice.told = client.id
      roots.execute(root, 'planls.chooseBase', { root.uri, choice.revision })
    end
  end
end

return M
