// All films show the frame that the slider stands at. A picture stays until the next one is due.
const player = document.querySelector(".player");
const [button, slider, clock] = player.querySelector(".controls").children;
const times = player.dataset.times.split(" ");
const films = [...player.querySelectorAll("figure")].map((film) => [...film.querySelectorAll("img")]);
let timer = null;

function show(frame) {
  slider.value = frame;
  clock.textContent = `time ${times[frame]}`;
  for (const pictures of films) {
    const due = pictures.findLast((picture) => Number(picture.dataset.frame) <= frame);
    for (const picture of pictures) picture.hidden = picture !== due;
  }
}

function play(on) {
  clearInterval(timer);
  const advance = () => show((slider.valueAsNumber + 1) % times.length);
  timer = on ? setInterval(advance, Number(player.dataset.pause)) : null;
  button.textContent = on ? "Pause" : "Play";
}

button.addEventListener("click", () => play(timer === null));
slider.addEventListener("input", () => {
  play(false);
  show(slider.valueAsNumber);
});
show(0);
play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
