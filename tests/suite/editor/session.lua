-- A user's minute with `monitor.l1`. Neovim ends with status 1 at the first thing that does not happen.

---@param what string
---@param has_happened fun(): boolean
local function await(what, has_happened)
  assert(vim.wait(60000, has_happened, 10), what)
end

---@param text string
---@return boolean
local function has(text)
  return vim.fn.search(text, "nw") > 0
end

local function session()
  await("an error", function() return #vim.diagnostic.get(0) == 1 end)
  local found = vim.diagnostic.get(0)[1]
  assert(vim.fn.getline(found.lnum + 1):sub(found.col + 1, found.end_col) == "hoem", "the error's place")
  vim.cmd("%s/hoem/home/")
  await("no error", function() return #vim.diagnostic.get(0) == 0 end)

  local format = vim.lsp.buf.format or vim.lsp.buf.formatting
  format()
  await("formatting", function() return has("to: home") end)

  vim.fn.search("distance", "w")
  vim.lsp.buf.definition()
  await("the definition", function() return vim.startswith(vim.fn.getline("."), "fn distance") end)
  await("a server for the library", function() return vim.bo.omnifunc ~= "" end)
  vim.lsp.buf.rename("gap")
  await("the new name", function() return has("fn gap") end)
  vim.cmd("wall")
end

local succeeded, why = pcall(session)
io.stderr:write(why or "")
vim.cmd(succeeded and "qall!" or "cquit")
