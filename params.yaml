# All that `dvc repro` runs with. After an edit it runs only the stages that the edit concerns.
# The settings that people change most come first. `evsynth init` has chosen those further down to suit
# the source; of them, people change `sampling.guidance`, `sampling.noise_hz` and each network's `steps`.
# Seeds training and generation.
seed: 0

dataset:
  # Raise it later, and only the new clips are made.
  clips_per_class: 20
  # Each clip's length.
  seconds: 6.0
  # Share of each class's clips that are in the split `validation`.
  validation_share: 0.1
  # The licence on the card, such as CC-BY-4.0; null takes the source's.
  license: null
  # Your own words on the card, as plain text.
  description: null

cleaning:
  # How noise is cut from the clips: trace, paper or none.
  method: trace

# Nothing here makes a stage stale.
compute:
  # null synthesizes in this process; `local` or an address such as tcp://host:8786 uses Dask.
  scheduler: null
  # Blocks that this machine works on at once; null takes every core.
  workers: null
  # Least time between two checkpoints of a training run.
  checkpoint_seconds: 20.0

source:
  # Where the training clips come from; its prompts are in prompts/<name>.yaml.
  name: simulator
  # Its folder or archive; for the simulator, the gesture file.
  data: gestures.yaml
  # In the order of their labels.
  classes:
  - hand clapping
  - right hand wave
  - left hand wave
  - right arm clockwise
  - right arm counter-clockwise
  - left arm clockwise
  - left arm counter-clockwise
  - forearm roll
  - air drums
  - air guitar
  # WxH, for files that do not give it.
  sensor: null
  # s, ms, us or ns, for files that do not settle it.
  time_unit: null
  # The camera to read, by name or by its place from 0, for files that have several.
  stream: null
  # WxH that recordings are scaled to; null keeps the source's.
  size: null
  # Length that long recordings are cut to.
  clip_seconds: 4.0
  # Share of each class's training people or recordings that nothing is trained on.
  validation_share: 0.1
  # A folder or archive of unlabelled recordings, which only the autoencoder learns from.
  pretrain: null
  # WxH, for those of them that do not give it.
  pretrain_sensor: null
  # Clips that the simulator makes; null makes 16 to compare with, or 100 where a network trains.
  clips_per_class: null
  # Draws the simulator's performers.
  seed: 0

sampling:
  # Higher gives clips that are easier to recognise, and less varied.
  guidance: 3.0
  # Sensor noise, in events a second and pixel, added after cleaning; null matches the source's clips.
  noise_hz: 0.4
  # Warps each clip by this times the augmentation. Unless it is 0, a build raises it to avoid copies.
  deformation: 0.0
  steps: 6
  # Above 1, more of the steps go to the noisiest levels, where the motion is settled.
  shift: 3.0
  # 1 takes Euler steps; 2 extrapolates from the step before, and so needs fewer.
  order: 2
  # Multiplies each voxel's expected count, or its chance to fire.
  boost: 1.0

gate:
  # Empty: fewer events a second than this times the quietest training clip's.
  min_rate: 0.5
  # Saturated: more than this times the busiest one's.
  max_rate: 2.0
  # Refuse a clip that the classifier takes for another class, and stop if it cannot tell two apart.
  check_class: true
  # Unsure: where the class is checked, the classifier gives it less than this probability.
  min_confidence: 0.5
  # Duplicate: nearer to an accepted clip than this times the distance that Poisson noise makes.
  duplicate_margin: 1.0
  # The build stops at a class of which a smaller share passes.
  min_yield: 0.1

text:
  # An X-CLIP model on the Hugging Face Hub, or a folder that holds one.
  name: microsoft/xclip-base-patch32
  # A branch or commit; null takes the main branch, and a trained model records the commit.
  revision: null

curate:
  # Share of each class's wordings that is set aside to evaluate on.
  held_out_share: 0.2

augmentation:
  # Largest shift, as a share of the sensor.
  shift: 0.06
  # Largest stretch and shear.
  stretch: 0.12
  # Largest rotation, in degrees.
  rotation: 8.0
  # Typical smooth deformation, as a share of the sensor. Only classifiers get it.
  bend: 0.025
  # Largest share of a clip's events that is dropped. Only classifiers get it.
  dropped: 0.7
  # Most noise that is added, in events a second and pixel. The networks learn to ignore it.
  noise_hz: 1.0
  # Largest change of speed. Only classifiers get it.
  time_warp: 0.0
  # Share of clips that are blended with another, label and all. Only classifiers get it.
  mixing: 0.0
  # How much of the shift, stretch and rotation the autoencoder and the diffusion model learn.
  generator_share: 1.0

autoencoder:
  steps: 0
  batch_size: 16
  learning_rate: 0.0002
  # adamw, or muon, whose steps cost more and get further.
  optimiser: adamw
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: shipped
  # Higher gives smoother latents, which hold less detail.
  divergence_weight: 2.0
  network:
    # Length of a frame, in microseconds.
    step_us: 25000
    # Frames that the network sees at once.
    frames: 4
    # Channels of the first convolution.
    width: 32
    # poisson has one latent for a small sensor, and poisson-grid one for each 16×16 pixels.
    name: poisson-grid
    # Numbers in a latent of those frames.
    latent_size: 8

diffusion:
  steps: 0
  batch_size: 12
  learning_rate: 0.0004
  # adamw, or muon, whose steps cost more and get further.
  optimiser: adamw
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: shipped
  # Steps that first teach it which class a prompt asks for, and what to refuse.
  reader_steps: 800
  # Rewordings, and as many near misses, that are made up from the prompts for those steps.
  reader_examples: 200
  # Latents that it learns from: those of every clip, then of augmented versions up to this number.
  latents: 20000
  network:
    name: transformer
    # Latents that it sees at once; longer clips are continued window by window.
    window: 36
    width: 256
    layers: 4

classifier:
  steps: 0
  batch_size: 8
  learning_rate: 0.0005
  # adamw, or muon, whose steps cost more and get further.
  optimiser: adamw
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: shipped
  # Runs of frames that a training excerpt has at most.
  runs: 8
  network:
    # Length of a frame, in microseconds.
    step_us: 50000
    # Frames that the network sees at once.
    frames: 4
    # Channels of the first convolution.
    width: 48
    name: convolutional
    # Pixels are pooled into at most this many cells a side.
    side: 48

evaluate:
  # Steps for each of two classifiers: one learns from the dataset, one from the source.
  steps: 500
  batch_size: 24
  learning_rate: 0.003
  # adamw, or muon, whose steps cost more and get further.
  optimiser: muon
  # Runs of frames that a training excerpt has at most.
  runs: 3
  network:
    # Length of a frame, in microseconds.
    step_us: 50000
    # Frames that the network sees at once.
    frames: 4
    # Channels of the first convolution.
    width: 32
    name: convolutional
    # Pixels are pooled into at most this many cells a side.
    side: 32
  # Ungated clips that are generated from the set-aside wordings.
  clips_per_class: 8
  # The dataset's usefulness and realism are measured on so many of each class's first clips.
  measured_clips: 100
