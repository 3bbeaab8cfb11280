// Shows the frame that an explorer's sliders select. The last slider varies fastest.
for (const explorer of document.querySelectorAll(".explorer")) {
  const frames = JSON.parse(explorer.dataset.frames);
  const sliders = [...explorer.querySelectorAll("input")];
  const image = explorer.querySelector("img");

  const update = () => {
    let index = 0;
    for (const slider of sliders) {
      const texts = JSON.parse(slider.dataset.texts);
      index = index * texts.length + slider.valueAsNumber;
      slider.nextElementSibling.value = texts[slider.valueAsNumber];
      slider.setAttribute("aria-valuetext", texts[slider.valueAsNumber]);
    }
    Object.assign(image, frames[index]);
  };
  // Frames are fetched at the first touch, so a reader who only scrolls past pays nothing.
  const preload = () => frames.forEach(({ src }) => (new Image().src = src));

  explorer.addEventListener("input", update);
  explorer.addEventListener("input", preload, { once: true });
  window.addEventListener("pageshow", update); // browsers restore sliders on going back
}
