# The only list of stages. `dvc repro` runs it, and so does the Prefect flow, from top to bottom.
stages:
  fingerprint:
    desc: Check the settings and prompts, and note each stage's code and outside data.
    meta: {group: curate}
    cmd: evsynth stage fingerprint
    always_changed: true
    outs: [data/fingerprints]

  ingest:
    desc: Store the source's recordings, or simulated clips, as Parquet, split into train, validation and test.
    meta: {group: curate}
    cmd: evsynth stage ingest
    deps: [data/fingerprints/ingest]
    # The recordings count by their content, which is in the fingerprint, and not by their path.
    params: [source.name, source.sensor, source.time_unit, source.classes, source.size, source.clip_seconds,
             source.validation_share, source.pretrain_sensor, source.clips_per_class, source.seed]
    outs: [data/real]

  curate:
    desc: Embed the prompts, drop stray and repeated ones, and set some aside.
    meta: {group: curate}
    cmd: evsynth stage curate
    deps: [data/fingerprints/curate, "prompts/${source.name}.yaml"]
    params: [seed, source.classes, text, curate]
    outs: [data/prompts.parquet]

  train-autoencoder:
    desc: Learn to turn events into latents and back.
    meta: {group: train}
    cmd: evsynth stage train-autoencoder
    deps: [data/fingerprints/train-autoencoder, data/real]
    params: [seed, augmentation, autoencoder]
    outs:
      - data/models/autoencoder
      - data/curves/autoencoder.csv: {cache: false}

  train-diffusion:
    desc: Learn to read prompts, and to turn them into latents.
    meta: {group: train}
    cmd: evsynth stage train-diffusion
    deps: [data/fingerprints/train-diffusion, data/real, data/prompts.parquet, data/models/autoencoder]
    params: [seed, text, augmentation, diffusion]
    outs:
      - data/models/diffusion
      - data/curves/diffusion.csv: {cache: false}

  train-classifier:
    desc: Learn to recognise the classes, for the gate.
    meta: {group: train}
    cmd: evsynth stage train-classifier
    deps: [data/fingerprints/train-classifier, data/real]
    params: [seed, augmentation, classifier]
    outs:
      - data/models/classifier
      - data/curves/classifier.csv: {cache: false}

  synthesize:
    desc: Generate, clean and gate until every class is full.
    meta: {group: synthesize}
    cmd: evsynth stage synthesize
    deps: [data/fingerprints/synthesize, data/real, data/prompts.parquet, data/models/diffusion, data/models/classifier]
    params: [seed, dataset.clips_per_class, dataset.seconds, dataset.validation_share, augmentation, sampling,
             cleaning, gate]
    outs: [data/synthesis]

  evaluate:
    desc: Measure the models, and what the dataset teaches about the source's test clips.
    meta: {group: synthesize}
    cmd: evsynth stage evaluate
    deps:
      - data/fingerprints/evaluate
      - data/real
      - data/prompts.parquet
      - data/models/autoencoder
      - data/models/diffusion
      - data/models/classifier
      - data/synthesis
    params: [seed, augmentation, dataset.seconds, sampling, cleaning, evaluate]
    outs: [data/quality.json, data/comparison.png]
    metrics:
      - data/metrics.json: {cache: false}

  publish:
    desc: Assemble the dataset with its card and browser, and list the models.
    meta: {group: synthesize}
    cmd: evsynth stage publish
    deps:
      - data/fingerprints/publish
      - data/prompts.parquet
      - data/models/autoencoder
      - data/models/diffusion
      - data/models/classifier
      - data/synthesis
      - data/metrics.json
      - data/quality.json
    # The card records every one of these.
    params: [seed, dataset, curate, augmentation, autoencoder, diffusion, classifier, sampling, cleaning, gate,
             evaluate]
    outs: [data/dataset, data/models.parquet]

plots:
  - data/curves/autoencoder.csv: {x: step, y: [loss, validation_loss], title: Autoencoder}
  - data/curves/diffusion.csv: {x: step, y: [loss, validation_loss], title: "Reader, then denoiser"}
  - data/curves/classifier.csv: {x: step, y: [loss, validation_loss], title: Classifier}
