-- Makes REST through the transcoder answer as the server's own listener does (server/routes.cc).
-- tests/interop/gateway_test.py holds the two to the same words.

local function refusal(status, code, reason, cause, detail)
  local body = ('{"code":%d,"message":"%s %s: %s","details":[{"@type":'
    .. '"type.googleapis.com/google.rpc.ErrorInfo","reason":"%s","domain":"tablecheck",'
    .. '"metadata":{"cause":"%s","path":""}}]}\n'):format(code, reason:lower(), cause, detail, reason, cause)
  return {status = status, body = body}
end

local function invalid(status, cause, detail)
  return refusal(status, 3, "INVALID_INPUT", cause, detail)
end

local function wrong_method(allow)
  local reply = refusal("405", 12, "UNIMPLEMENTED", "wrong_method", "this URL takes " .. allow)
  reply.allow = allow
  return reply
end

local function too_large(max_bytes)
  return invalid("413", "input_too_large", ("the request may be at most %d bytes of JSON; "
    .. "StreamAudit, StreamQuery and StreamReport take tables of any size"):format(max_bytes))
end

local NO_QUERY = invalid("400", "malformed_request", "this URL takes no query parameters")
local NO_SERVER = refusal("503", 14, "UNAVAILABLE", "no_server", "the gateway got no answer from a server; try again")

-- What stands in for Envoy's own plain-text replies, by their status.
local OWN_REPLIES = {
  ["400"] = invalid("400", "malformed_request", "not valid HTTP"),
  ["404"] = refusal("404", 5, "NOT_FOUND", "unknown_tool",
    "no such tool, version or URL; GET /v1/tools and `tablecheck tools` list them"),
  ["408"] = refusal("408", 4, "DEADLINE_EXCEEDED", "peer_too_slow", "the request took too long to arrive"),
  ["431"] = invalid("431", "limit_exceeded", "headers may take at most 16384 bytes"),
}
-- A Transfer-Encoding or a version that Envoy does not know. No retry would mend these.
OWN_REPLIES["501"], OWN_REPLIES["505"] = OWN_REPLIES["400"], OWN_REPLIES["400"]
local HEALTH_REPLIES = {
  ["200"] = {status = "200", body = '{"status":"SERVING"}\n'},
  ["503"] = {status = "503", body = '{"status":"NOT_SERVING"}\n'},
}

-- gRPC has one code for all bad input, which the transcoder makes a 400.
local STATUS_BY_CAUSE = {input_too_large = "413", unsupported_encoding = "415"}

local TOOL = "^/v1/tools/[%w._-]+/versions/[%w._-]+"
local FIXED_PATHS = {["/healthz"] = true, ["/openapi.json"] = true, ["/v1/tools"] = true}

-- The server reads no others, and to gRPC some would be illegal or would mean something else.
local function keep_known_headers(headers)
  local unknown = {}
  for name in pairs(headers) do
    if name:sub(1, 1) ~= ":" and name ~= "authorization" and name ~= "x-request-id"
        and name ~= "x-forwarded-proto" then
      table.insert(unknown, name)
    end
  end
  for _, name in ipairs(unknown) do headers:remove(name) end
  headers:add("content-type", "application/json")
end

function envoy_on_request(handle)
  local headers = handle:headers()
  local method, target = headers:get(":method"), headers:get(":path") or ""
  local path = target:match("^[^?]*")
  local executes = path:find(TOOL .. "/execute$")
  local describes = path:find(TOOL .. "$") ~= nil
  local encoding = headers:get("content-encoding")
  local call = {is_head = method == "HEAD", is_health = path == "/healthz", describes = describes}
  call.max_input_bytes = handle:metadata():get("max_input_bytes")
  call.accept_encoding = handle:metadata():get("accept_encoding")
  if executes and method ~= "POST" then
    call.refusal = wrong_method("POST")
  elseif not executes and method ~= "GET" and method ~= "HEAD" then
    call.refusal = wrong_method("GET, HEAD")
  elseif path ~= target and path:find("^/v1/") then
    call.refusal = NO_QUERY
  end
  handle:streamInfo():dynamicMetadata():set("tablecheck", "call", call)
  keep_known_headers(headers)
  if executes and not call.refusal then
    -- The server inflates the body, so that it is held to the same limits and refused in the same words.
    if encoding then headers:add("x-json-encoding", (encoding:gsub("%s", " "):gsub("[^ -~]", "?"))) end
    return
  end

  -- All else becomes a GET with no body. An unknown tool or a bad token comes before a wrong method
  -- or a query, and only a server knows those, so a refused call first asks for the tool's description.
  if executes then
    path = path:match(TOOL)
  elseif not FIXED_PATHS[path] and not describes then
    path = "/unknown"  -- The transcoder would forgive a final slash or an escaped letter.
  end
  headers:replace(":method", "GET")
  headers:replace(":path", path)
  for chunk in handle:bodyChunks() do chunk:setBytes("") end
end

function envoy_on_response(handle)
  local headers = handle:headers()
  local call = (handle:streamInfo():dynamicMetadata():get("tablecheck") or {}).call or {}
  local status, own_status = headers:get(":status"), headers:get("x-gateway-status")
  local reply
  if call.is_health then
    reply = call.refusal or HEALTH_REPLIES[own_status]
  elseif own_status == "413" and call.max_input_bytes then
    reply = too_large(call.max_input_bytes)
  elseif own_status then
    reply = OWN_REPLIES[own_status] or (own_status < "500" and OWN_REPLIES["400"] or NO_SERVER)
  elseif status == "200" then
    reply = call.refusal
  elseif status == "401" then
    headers:replace("www-authenticate", "Bearer")
  elseif status == "429" then
    headers:replace("retry-after", "1")
  end
  for _, name in ipairs({"x-gateway-status", "grpc-status", "grpc-message", "grpc-accept-encoding"}) do
    headers:remove(name)
  end
  if not (reply or call.is_head or call.describes or status == "400") then return end

  local body = handle:body(true)
  local text = reply and reply.body or body:getBytes(0, body:length())
  -- The transcoder's `response_body` cannot pick a field that is not an HttpBody.
  if call.describes then text = text:match('^{"tool":(.*)}$') or text end
  body:setBytes(call.is_head and "" or text)
  headers = handle:headers()
  headers:replace("content-length", tostring(#text))
  local better_status = status == "400" and STATUS_BY_CAUSE[text:match('"cause":"([%w_]+)"') or ""]
  if better_status then headers:replace(":status", better_status) end
  if better_status == "415" then headers:replace("accept-encoding", call.accept_encoding) end
  if reply then
    headers:replace(":status", reply.status)
    headers:replace("content-type", "application/json")
    if reply.allow then headers:replace("allow", reply.allow) end
  end
end
