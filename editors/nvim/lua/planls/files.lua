-- Which buffers the server is told about. It goes by name, since Neovim gives Terraform's JSON forms
-- and a stack's files the types of any other JSON and HCL, and a template the type of what it makes.
local M = {}

local endings = {
  '.tf', '.tofu', '.tfvars', '.tf.json', '.tofu.json', '.tfvars.json',
  '.tfcomponent.hcl', '.tfcomponent.json', '.tfdeploy.hcl', '.tfdeploy.json', '.tfstack.hcl', '.tfstack.json',
}
local pulumi_types = { 'yaml', 'json', 'javascript', 'javascriptreact', 'typescript', 'typescriptreact', 'python', 'go' }

local function is_configuration(name)
  return vim.iter(endings):any(function(ending)
    return vim.endswith(name, ending)
  end)
end

--- Helm and Smarty have .tpl files too, so a template counts only in or below a folder of configuration.
local function is_template(path)
  return (vim.endswith(path, '.tftpl') or vim.endswith(path, '.tpl'))
    and #vim.fs.find(is_configuration, { path = vim.fs.dirname(path), upward = true }) > 0
end

local terragrunt_files = { 'terragrunt.hcl', 'terragrunt.hcl.json', 'terragrunt.stack.hcl', 'root.hcl' }

--- Many tools use .hcl, so such a file counts only in or below a folder of Terragrunt's.
local function is_terragrunt(path)
  return vim.list_contains(terragrunt_files, vim.fs.basename(path))
    or vim.endswith(path, '.hcl') and #vim.fs.find(terragrunt_files, { path = vim.fs.dirname(path), upward = true }) > 0
end

function M.is_planned(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  return is_configuration(path)
    or is_template(path)
    or is_terragrunt(path)
    or vim.list_contains(pulumi_types, vim.bo[buf].filetype) and require('planls.pulumi').in_project(buf)
end

return M
