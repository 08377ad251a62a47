# Settings for `dvc repro`. After an edit it runs only the stages that the edit concerns.
seed: 0

source:
  # Where the training clips come from; its prompts are in prompts/<name>.yaml.
  name: n-mnist
  # Its folder or archive.
  data: data/recordings
  # WxH, for files that do not give it.
  sensor: null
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

dataset:
  clips_per_class: 100
  seconds: 0.3
  validation_share: 0.1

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

autoencoder:
  steps: 3500
  batch_size: 32
  learning_rate: 0.003
  # scratch, shipped or a model's folder. A start brings its own network; zero steps copies it.
  start: scratch
  network:
    # Length of a frame, in microseconds.
    step_us: 12500
    # Frames that the network sees at once.
    frames: 8
    # Channels of the first convolution.
    width: 48
    name: poisson
    # Numbers in the latent of those frames.
    latent_size: 32

diffusion:
  steps: 4500
  batch_size: 128
  learning_rate: 0.002
  # scratch, shipped or a model's folder. A start brings its own network; zero steps copies it.
  start: scratch
  # Steps that first teach it which class a prompt asks for, and what to refuse.
  reader_steps: 400
  # Rewordings, and as many near misses, that are made up from the prompts for those steps.
  reader_examples: 600
  # Latents that it learns from: those of every clip, then of augmented versions up to this number.
  latents: 70000
  network:
    name: transformer
    # Latents that it sees at once; longer clips are continued window by window.
    window: 3
    width: 192
    layers: 4

classifier:
  steps: 1200
  batch_size: 32
  learning_rate: 0.003
  # scratch, shipped or a model's folder. A start brings its own network; zero steps copies it.
  start: scratch
  network:
    # Length of a frame, in microseconds.
    step_us: 25000
    # Frames that the network sees at once.
    frames: 4
    # Channels of the first convolution.
    width: 32
    name: convolutional

sampling:
  steps: 20
  # Higher gives clips that are easier to recognise, and less varied.
  guidance: 1.2

cleaning:
  # trace, paper or none.
  method: trace

gate:
  # Empty: fewer events a second than this times the quietest training clip's.
  min_rate: 0.5
  # Saturated: more than this times the busiest one's.
  max_rate: 2.0
  # Refuse a clip that the classifier takes for another class.
  check_class: true
  # Duplicate: nearer to an accepted clip than this times the distance that Poisson noise makes.
  duplicate_margin: 1.0
  # The build stops at a class of which a smaller share passes.
  min_yield: 0.1

evaluate:
  # Steps for each of two classifiers: one learns from the dataset, one from the source.
  steps: 1200
  batch_size: 32
  learning_rate: 0.003
  # Ungated clips that are generated from the set-aside wordings.
  clips_per_class: 48
  network:
    # Length of a frame, in microseconds.
    step_us: 50000
    # Frames that the network sees at once.
    frames: 6
    # Channels of the first convolution.
    width: 32
    name: convolutional

# Nothing here makes a stage stale.
compute:
  # null synthesizes in this process; `local` or an address such as tcp://host:8786 uses Dask.
  scheduler: null
  # Blocks that this machine works on at once; null takes every core.
  workers: null
