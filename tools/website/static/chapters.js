// A chapter's button plays the page's video from there.
document.addEventListener("click", ({ target }) => {
  if (target.matches(".chapters button")) {
    const video = document.querySelector("video");
    video.currentTime = Number(target.dataset.start);
    video.play();
  }
});
