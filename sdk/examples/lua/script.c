// A Lua interpreter that lasts from one build to the next, and calls back into the plugin.
//
//     rehull run sdk/examples/lua
//     rehull ctl script:run '"bonus = 5"'
//     rehull ctl script:run '"return award(bonus)"'
#include <rehull/plugin.h>

#include <lauxlib.h>
#include <lualib.h>

RH_PLUGIN("script", "1.0.0");
RH_COMPONENT(Score, "script:score", (int64_t, points));
RH_STRUCT(Chunk, (char, text[1024]));

static int award(lua_State *lua)
{
    rh_world *world = lua_touserdata(lua, lua_upvalueindex(1));
    lua_Integer points = luaL_checkinteger(lua, 1);
    lua_pushinteger(lua, rh_singleton_mut(world, Score)->points += points);
    return 1;
}

static bool start(rh_world *world, rh_load_reason reason)
{
    (void)reason;
    lua_State *lua = rh_kept(world, "lua");
    if (!lua) {
        lua = luaL_newstate();
        if (!lua)
            return false;
        luaL_openlibs(lua);
        rh_keep(world, "lua", lua);
    }
    // The function and the world are this build's, so each build gives Lua its own.
    lua_pushlightuserdata(lua, world);
    lua_pushcclosure(lua, award, 1);
    lua_setglobal(lua, "award");
    return true;
}
RH_ON_LOAD(start);

static void stop(rh_world *world)
{
    // After a rewind, the scripts' variables would tell of things that have not happened.
    lua_State *lua = rh_kept(world, "lua");
    if (lua && rh_why_unloading(world) != RH_UNLOAD_RELOAD) {
        lua_close(lua);
        rh_keep(world, "lua", NULL);
    }
}
RH_ON_UNLOAD(stop);

static bool run(rh_world *world, const Chunk *chunk)
{
    lua_State *lua = rh_kept(world, "lua");
    bool ran = luaL_dostring(lua, chunk->text) == LUA_OK;
    if (lua_isstring(lua, -1))
        rh_reply(world, "%s", lua_tostring(lua, -1));
    lua_settop(lua, 0);
    return ran;
}
RH_COMMAND(run, "run", "runs a chunk of Lua", Chunk);
