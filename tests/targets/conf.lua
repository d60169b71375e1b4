-- LÖVE reads this before the manual's example. It has no window, presses a key, and then quits.
function love.conf(settings)
  settings.modules.window, settings.modules.graphics = false, false
end

function love.load()
  local update, start = love.update, nil
  function love.update()
    update()
    if not start then
      start = love.timer.getTime()
      love.event.push("keypressed", "space")
    elseif love.timer.getTime() > start + 3 then
      love.event.quit()
    end
  end
end
