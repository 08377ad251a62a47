# Settings for `dvc repro`. After an edit it runs only the stages that the edit concerns.
seed: 0

source:
  # Where the training clips come from; its prompts are in prompts/<name>.yaml.
  name: n-mnist
  # Its folder or archive; for the simulator, the gesture file.
  data: digits.zip
  # WxH, for files that do not give it.
  sensor: 28x20
  # s, ms, us or ns, for files that do not settle it.
  time_unit: null
  # In the order of their labels.
  classes:
  - '0'
  - '1'
  - '2'
  - '3'
  - '4'
  - '5'
  - '6'
  - '7'
  - '8'
  - '9'
  # WxH that recordings are scaled to; null keeps the source's.
  size: null
  # Length that long recordings are cut to.
  clip_seconds: 0.3
  # Share of each class's training people or recordings that nothing is trained on.
  validation_share: 0.1
  # A folder or archive of unlabelled recordings, which only the autoencoder learns from.
  pretrain: null
  # WxH, for those of them that do not give it.
  pretrain_sensor: null
  # Clips that the simulator makes; null makes a few to compare with, or enough to learn from.
  clips_per_class: 3
  # Draws the simulator's performers.
  seed: 0

dataset:
  clips_per_class: 4
  seconds: 0.45
  validation_share: 0.25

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
  rotation: 10.0
  # Typical smooth deformation, as a share of the sensor. Only classifiers get it.
  bend: 0.025
  # Largest share of a clip's events that is dropped. Only classifiers get it.
  dropped: 0.4
  # Most noise that is added, in events a second and pixel. The networks learn to ignore it.
  noise_hz: 0.0
  # Largest change of speed. Only classifiers get it.
  time_warp: 0.0
  # Share of clips that are blended with another, label and all. Only classifiers get it.
  mixing: 0.0
  # How much of the shift, stretch and rotation the autoencoder and the diffusion model learn.
  generator_share: 0.2

autoencoder:
  steps: 40
  batch_size: 8
  learning_rate: 0.01
  # adamw, or muon, whose steps cost more and get further.
  optimiser: muon
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: scratch
  # Higher gives smoother latents, which hold less detail.
  divergence_weight: 0.7
  network:
    # Length of a frame, in microseconds.
    step_us: 12500
    # Frames that the network sees at once.
    frames: 8
    # Channels of the first convolution.
    width: 8
    # poisson has one latent for a small sensor, and poisson-grid one for each 16×16 pixels.
    name: poisson
    # Numbers in a latent of those frames.
    latent_size: 32

diffusion:
  steps: 20
  batch_size: 8
  learning_rate: 0.004
  # adamw, or muon, whose steps cost more and get further.
  optimiser: muon
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: scratch
  # Steps that first teach it which class a prompt asks for, and what to refuse.
  reader_steps: 200
  # Rewordings, and as many near misses, that are made up from the prompts for those steps.
  reader_examples: 100
  # Latents that it learns from: those of every clip, then of augmented versions up to this number.
  latents: 0
  network:
    name: transformer
    # Latents that it sees at once; longer clips are continued window by window.
    window: 3
    width: 32
    layers: 1

classifier:
  steps: 10
  batch_size: 8
  learning_rate: 0.003
  # adamw, or muon, whose steps cost more and get further.
  optimiser: adamw
  # scratch, shipped or a model's folder. A start brings its own sizes; zero steps copies it.
  start: scratch
  # Runs of frames that a training excerpt has at most.
  runs: 8
  network:
    # Length of a frame, in microseconds.
    step_us: 25000
    # Frames that the network sees at once.
    frames: 4
    # Channels of the first convolution.
    width: 4
    name: convolutional
    # Pixels are pooled into at most this many cells a side.
    side: 48

sampling:
  steps: 2
  # Higher gives clips that are easier to recognise, and less varied.
  guidance: 1.1
  # Above 1, more of the steps go to the noisiest levels, where the motion is settled.
  shift: 1.0
  # 1 takes Euler steps; 2 extrapolates from the step before, and so needs fewer.
  order: 2
  # Warps each clip by this times the augmentation. Unless it is 0, a build raises it to avoid copies.
  deformation: 0.7
  # Multiplies each voxel's expected count, or its chance to fire.
  boost: 1.0
  # Sensor noise, in events a second and pixel, added after cleaning; null matches the source's clips.
  noise_hz: null

cleaning:
  # trace, paper or none.
  method: trace

gate:
  # Empty: fewer events a second than this times the quietest training clip's.
  min_rate: 0.0
  # Saturated: more than this times the busiest one's.
  max_rate: 1000.0
  # Refuse a clip that the classifier takes for another class.
  check_class: false
  # Duplicate: nearer to an accepted clip than this times the distance that Poisson noise makes.
  duplicate_margin: 0.0
  # The build stops at a class of which a smaller share passes.
  min_yield: 0.1

evaluate:
  # Steps for each of two classifiers: one learns from the dataset, one from the source.
  steps: 10
  batch_size: 8
  learning_rate: 0.003
  # adamw, or muon, whose steps cost more and get further.
  optimiser: adamw
  # Runs of frames that a training excerpt has at most.
  runs: 8
  network:
    # Length of a frame, in microseconds.
    step_us: 50000
    # Frames that the network sees at once.
    frames: 6
    # Channels of the first convolution.
    width: 4
    name: convolutional
    # Pixels are pooled into at most this many cells a side.
    side: 48
  # Ungated clips that are generated from the set-aside wordings.
  clips_per_class: 2
  # The dataset's usefulness and realism are measured on so many of each class's first clips.
  measured_clips: 100

# Nothing here makes a stage stale.
compute:
  # null synthesizes in this process; `local` or an address such as tcp://host:8786 uses Dask.
  scheduler: null
  # Blocks that this machine works on at once; null takes every core.
  workers: null
  # Least time between two checkpoints of a training run.
  checkpoint_seconds: 20.0
