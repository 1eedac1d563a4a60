-- Pulumi's programs are in ordinary languages, so their buffers are picked by folder.
local M = {}

local project_files = { 'Pulumi.yaml', 'Pulumi.yml', 'Pulumi.json' }
local libraries = { 'node_modules', 'site-packages', 'vendor' }

--- Whether a buffer is part of a Pulumi project. It climbs no further than the top of a repository,
--- nor out of a library.
function M.in_project(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local name, filetype = vim.fs.basename(path), vim.bo[buf].filetype
  if path == '' or (filetype == 'yaml' or filetype == 'json') and not (name:match('^Pulumi%.') or name:match('^Main%.')) then
    return false
  end
  for folder in vim.fs.parents(path) do
    local function has(entry)
      return vim.uv.fs_stat(vim.fs.joinpath(folder, entry)) ~= nil
    end
    if vim.iter(project_files):any(has) then
      return true
    elseif has('.git') or vim.list_contains(libraries, vim.fs.basename(folder)) then
      break
    end
  end
  return false
end

return M
