-- A purchase in nginx: check the JWT as the gateway does, and run buy.lua over a pooled connection.
local base64 = require "ngx.base64"
local cjson = require "cjson.safe"
local ffi = require "ffi"
local redis = require "nginx.redis"

ffi.cdef [[
    void *HMAC_CTX_new(void);
    const void *EVP_sha256(void);
    int HMAC_Init_ex(void *context, const void *key, int length, const void *digest, void *engine);
    int HMAC_Update(void *context, const char *data, size_t length);
    int HMAC_Final(void *context, unsigned char *out, unsigned int *length);
    int CRYPTO_memcmp(const void *a, const void *b, size_t length);
]]

local C = ffi.C
local SOCKET = "unix:" .. os.getenv("REDIS_SOCKET")
local SCRIPT = os.getenv("REDIS_SCRIPT")
local SECRET = os.getenv("SECKILL_JWT_SECRET")
local POOL = { pool_size = 2048 }
local FIRST = #"Bearer " + 1

-- The key is set up once, and each request starts from that state.
local hmac, digest = C.HMAC_CTX_new(), ffi.new("unsigned char[32]")
C.HMAC_Init_ex(hmac, SECRET, #SECRET, C.EVP_sha256(), nil)

local function is_signed(text, signature)
    C.HMAC_Init_ex(hmac, nil, 0, nil, nil)
    C.HMAC_Update(hmac, text, #text)
    C.HMAC_Final(hmac, digest, nil)
    return signature and #signature == 32 and C.CRYPTO_memcmp(digest, signature, 32) == 0
end

local function object_of(part)
    local value = cjson.decode(base64.decode_base64url(part) or "")
    return type(value) == "table" and value or {}
end

-- All of an issuer's tokens have the same header, so it is parsed once.
local good_header

-- Plain searches, because LuaJIT does not compile patterns.
local function buyer_of(credentials)
    local dot = credentials and credentials:find(".", FIRST, true)
    local last_dot = dot and credentials:find(".", dot + 1, true)
    if not last_dot or not is_signed(credentials:sub(FIRST, last_dot - 1),
                                     base64.decode_base64url(credentials:sub(last_dot + 1))) then
        return nil
    end

    local header = credentials:sub(FIRST, dot - 1)
    if header ~= good_header and object_of(header).alg ~= "HS256" then
        return nil
    end
    good_header = header

    local claims = object_of(credentials:sub(dot + 1, last_dot - 1))
    return type(claims.exp) == "number" and claims.exp > ngx.time()
        and type(claims.sub) == "string" and claims.sub
end

local function answer(status, body)
    ngx.status = status
    ngx.header["Content-Length"] = #body
    ngx.print(body)
end

local function buy()
    local buyer = buyer_of(ngx.var.http_authorization)
    if not buyer then
        return answer(401, "{}")
    end

    local store = redis:new()
    local reply = store:connect(SOCKET, POOL)
        and store:evalsha(SCRIPT, 3, "stock", "buyers", "orders", buyer)
    if not reply then
        return answer(503, "{}")
    end
    store:set_keepalive(60000, POOL.pool_size)

    if reply:sub(1, 3) == "ok " then
        return answer(201, '{"result":"ok","order_id":"' .. reply:sub(4) .. '"}')
    end
    return answer(409, '{"result":"' .. reply .. '"}')
end

return { buy = buy }
