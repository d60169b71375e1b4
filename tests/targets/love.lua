-- These are the parts of LÖVE that the manual's example uses. What it queues goes into out.raw.
local ffi, file, free = require("ffi"), io.open("out.raw", "wb"), 0
love = { audio = {}, sound = {}, filesystem = {} }

function love.filesystem.getSource() return "." end

function love.sound.newSoundData(frames, rate, bits, channels)
  assert(rate == 48000 and bits == 16 and channels == 2)
  local samples = ffi.new("int16_t[?]", 2 * frames)
  return { bytes = 4 * frames, samples = samples, getFFIPointer = function() return samples end }
end

function love.audio.newQueueableSource()
  return {
    getFreeBufferCount = function() return free end,
    play = function() end,
    queue = function(_, data)
      file:write(ffi.string(data.samples, data.bytes))
      free = free - 1
    end,
  }
end

dofile("main.lua")
free = 4
love.update()
love.keypressed("space")
free = 100
love.update()
file:close()
