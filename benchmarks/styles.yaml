# Six motions of the right hand that the shipped weights never saw, for benchmarks/usefulness.py. Model-written.
figure of eight:
  tempo: [0.6, 1.2]
  says: [draw a figure of eight]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[0, 0, 0], [[9, 14], [7, 11], 0], [[16, 22], 0, 0], [[9, 14], [-11, -7], 0],
                     [0, 0, 0], [[-14, -9], [7, 11], 0], [[-22, -16], 0, 0], [[-14, -9], [-11, -7], 0]]}
chop:
  tempo: [1.0, 2.6]
  says: [chop the air]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[[-2, 2], [10, 20], 0], [[-2, 2], [-20, -10], 0]]}
wipe:
  tempo: [1.0, 2.6]
  says: [wipe a window]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[[10, 20], [-2, 2], 0], [[-20, -10], [-2, 2], 0]]}
slash outwards:
  tempo: [1.0, 2.6]
  says: [slash up and outwards]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[[8, 14], [8, 14], 0], [[-14, -8], [-14, -8], 0]]}
slash inwards:
  tempo: [1.0, 2.6]
  says: [slash up and inwards]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[[-14, -8], [8, 14], 0], [[8, 14], [-14, -8], 0]]}
triangle:
  tempo: [0.6, 1.4]
  says: [draw a triangle]
  styles:
    - right: {at: [[20, 36], [-12, 12], [26, 42]], elbow: [0, 0.6], fist: 0.5,
              path: [[0, [12, 20], 0], [[12, 20], [-14, -8], 0], [[-20, -12], [-14, -8], 0]]}
