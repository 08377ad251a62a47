# The gestures that the simulator can perform; docs/gestures.md explains each key. They are model-written.
# A point is [out, up, forward] in centimetres: out from the body's middle towards the hand's own side, up from
# the shoulders. Any number may be a range [low, high], from which each performer draws their own.
# Left, right and clockwise are as the performer sees them.

hand clapping:
  tempo: [1.8, 5.2]
  says:
    - (clap|applaud)
    - clap (<their>|both|the|<their> two|) hands( together|)
    - (applaud|clap) with (<their>|both|two) (hands|palms)
    - (bring|strike|slap|smack|hit|beat|tap|put) (<their>|both|the) (palms|hands) together( in applause| in a clap||)
    - (give|offer) (a round of applause|applause|an ovation|a big hand)
    - =(hand |hands |two-handed |)(clap|claps|clapping)
    - =(applause|a round of applause|handclaps|handclapping|ovation)
  styles:
    - both: {at: [[2, 5], [-34, -4], [20, 36]], path: [[0, 0, 0], [[5, 16], [-3, 4], 0]],
             aim: [[2, 8], [0, 12], [0, 10]], elbow: [0.1, 0.7], flick: [0, 0.4], pivot: [0, 0.7], fist: 0, wander: [0.2, 1]}
      weight: 3
    - both: {at: [[2, 5], [-8, 14], [18, 30]], path: [[0, 0, 0], [[5, 14], [-2, 2], 0]],
             aim: [[0, 4], [4, 14], 0], elbow: [0, 0.4], fist: 0, wander: [0.2, 1]}
    # One hand strikes the other.
    - right: {at: [[2, 6], [-24, -18], [24, 30]], path: [[0, 0, 0], [[7, 18], [0, 10], 0]], fist: 0, pivot: [0.2, 0.9]}
      left: {at: [[2, 6], [-27, -21], [24, 30]], path: [[0, 0, 0], [[1, 7], [-4, 0], 0]], fist: 0}
      mirrored: 0.35
      weight: 1.5

right hand wave:
  tempo: [1.1, 3.3]
  says:
    - (wave|wave|wave|waggle|wiggle|wag) (<their>|the|a raised|) <right> (hand|hand|arm|palm|forearm)( hello| goodbye| in greeting| from side to side| back and forth|||||)
    - wave (hello |goodbye |hi |bye |at the camera |to a friend |at someone |||)(with|using) (<their>|the) <right> (hand|arm)
    - (greet us|greet someone|say hello|say hi|say goodbye|bid farewell) (with|by waving|with a wave of) (<their>|the) <right> hand
    - (raise|lift|hold up) (<their>|the) <right> (hand|arm) (and waves|and waving|to wave|in a wave|for a wave)
    - (swing|move|shake|sway) (<their>|the) (raised |open |)<right> hand (from side to side|to and fro|back and forth|in greeting)
    - =<right>( hand|-hand|-handed| arm|) (wave|waving|waves|greeting|hello|goodbye wave)
    - =(wave|wave|waving|greeting|goodbye)( with the| of the| using the| from the|,) <right> (hand|arm)
  styles:
    # From the elbow, the hand up beside the head.
    - right: {at: [[22, 44], [-6, 24], [10, 28]], path: [[[-20, -11], 0, 0], [[11, 20], 0, 0]], pivot: [0.6, 1],
              flick: [0.1, 0.5], aim: [0, [0, 8], 0], elbow: [0, 0.4], fist: 0}
      weight: 4
    # From the wrist.
    - right: {at: [[24, 44], [-12, 18], [12, 30]], path: [[[-7, -2], 0, 0], [[2, 7], 0, 0]], pivot: [0.5, 1],
              flick: [0.3, 0.7], aim: [0, [4, 12], 0], elbow: [0, 0.4], fist: 0}
      weight: 1.5
    # The hand flaps towards the camera.
    - right: {at: [[24, 44], [-8, 20], [12, 28]], path: [[0, [1, 3], [-5, -2]], [0, [-3, -1], [2, 5]]], pivot: 1,
              flick: [0.4, 1], aim: [0, [0, 8], [0, 6]], elbow: [0, 0.4], fist: 0}
      weight: 1.5
    # The whole arm, high up.
    - right: {at: [[26, 46], [24, 44], [8, 24]], path: [[[-22, -11], 2, 0], [[11, 22], -5, 0]], pivot: [0, 0.7],
              elbow: [0.3, 0.9], fist: 0}
      weight: 1.5

left hand wave: {like: right hand wave, mirror: true}

right arm clockwise:
  tempo: [0.6, 1.8]
  says:
    - (circle|rotate|turn|swing|spin|whirl|windmill|twirl|wind|revolve|roll|move|sweep|crank|wheel) (<their>|the|) <right> (arm|arm|arm|hand|forearm) (round |around |in circles |in a circle |in loops ||||)<clockwise>
    - (draw|make|trace|describe|do) (circles|a circle|loops|rings|rotations) <clockwise> (in the air ||)(with|using) (<their>|the) <right> (arm|hand)
    - (draw|make|trace|describe|do) <clockwise> (circles|loops|rotations|arm circles|circular motions|turns) (in the air ||)(with|using) (<their>|the) <right> (arm|hand)
    - (circle|rotate|swing|move|wave|turn) (<their>|the) <right> (arm|hand) in (a <clockwise> circle|<clockwise> circles|a <clockwise> direction|a <clockwise> motion)
    - (use|take) (<their>|the) <right> (arm|hand) to (circle|draw circles|make loops) <clockwise>
    - =(the|a person's|) <right> (arm|hand) (goes|moves|travels|turns|sweeps|circles|moving|circling|orbiting) (round|around|in a circle|in loops|) <clockwise>
    - =<right>( |-)(arm|hand)(,| circles| rotation| circle| circling| rotating| windmill| swings| going round| turning||) <clockwise>
    - =<clockwise> <right>( |-)(arm|hand) (circles|rotation|circle|rotations|windmill|swing|circling)
    - =<clockwise> (circles|rotation|circling|loops|arm circles|windmills)( of the| with the|,) <right> (arm|hand)
  styles:
    # The arm reaches for the camera and draws a circle.
    - right: {at: [[19, 36], [-14, 12], [30, 46]], elbow: [0, 0.6], flick: [0, 0.25], fist: 0.45,
              path: [[0, [17, 25], 0], [[14, 21], 0, 0], [0, [-25, -17], 0], [[-21, -14], 0, 0]]}
      weight: 3
    # The forearm turns about the elbow.
    - right: {at: [[22, 42], [-22, 2], [22, 34]], pivot: [0.4, 0.9], elbow: [0.1, 0.8], fist: 0.45,
              path: [[0, [13, 19], 0], [[12, 18], 0, 0], [0, [-19, -13], 0], [[-18, -12], 0, 0]]}
      weight: 1.5
    # A windmill.
    - right: {at: [[21, 31], [-6, 6], [22, 36]], pivot: 0, flick: [0, 0.15], fist: 0.45,
              path: [[0, [30, 38], 0], [[24, 34], 0, -6], [0, [-38, -30], 0], [[-30, -20], 0, 6]]}

right arm counter-clockwise: {like: right arm clockwise, reverse: true}
left arm clockwise: {like: right arm clockwise, mirror: true, reverse: true}
left arm counter-clockwise: {like: right arm clockwise, mirror: true}

forearm roll:
  tempo: [1, 3]
  says:
    - (roll|rotate|spin|tumble|wind|twirl|circle|revolve|turn) (<their>|both|the|both <their>|the two) (forearms|arms|hands|fists) (over|around|round|about) (each other|one another)( in front of the chest| forwards| backwards|||)
    - roll (<their>|both|the) (forearms|arms|hands)( in front of the chest| forwards| backwards| over and over|||)
    - (roll|wind|circle|tumble) one (forearm|arm|hand|fist) (over|around) the other
    - =(forearm|arm|forearms|hand|disco arm|two-arm) (roll|rolls|rolling)
    - =(rolling|tumbling|spinning) (forearms|arms|fists)
    - =(roly-poly|wind the bobbin up|basketball travelling) (arms|gesture|motion|signal)
  styles:
    - both: {at: [[-9, 5], [-28, -6], [25, 34]], elbow: [0.55, 1], pivot: [0, 0.5], flick: [0, 0.25], fist: 0.65,
             path: [[0, [9, 13], 0], [[-2, 2], 0, [6, 10]], [0, [-13, -9], 0], [[-2, 2], 0, [-10, -6]]], wander: [0.3, 1.5]}
      lag: 0.5
      weight: 2
    # Backwards.
    - both: {at: [[-9, 5], [-28, -6], [25, 34]], elbow: [0.55, 1], pivot: [0, 0.5], flick: [0, 0.25], fist: 0.65,
             path: [[0, [9, 13], 0], [[-2, 2], 0, [-10, -6]], [0, [-13, -9], 0], [[-2, 2], 0, [6, 10]]], wander: [0.3, 1.5]}
      lag: 0.5

air drums:
  tempo: [1.3, 4.2]
  says:
    - (play|mime|beat|hit|bang on|pound|strike|tap|bash|mime playing|pretend to play) (air drums|the air drums|the drums|drums|imaginary drums|invisible drums|an imaginary drum kit|an invisible drum set|a drum|a pretend snare drum|unseen drums)( with both hands|||)
    - (drum|air-drum|air drum|pretend to drum|mime drumming|mimic a drummer|imitate a drummer)( in the air| on nothing| with invisible sticks| with both hands||)
    - (beat out|tap out|keep|drum) a (rhythm|beat) (on imaginary drums|with invisible drumsticks|on an air drum kit)
    - =(air|imaginary|pretend|mimed|invisible|make-believe|phantom|fake) (drums|percussion|drum beat|drum kit|drumming|drum solo|drummer|drum roll)
    - =(drumming|drums|drum solo|drummer|airdrums|drum beat|drum groove|drum fill|percussion on an unseen kit|drumming with no sticks)
  styles:
    - both: {at: [[11, 28], [-34, -10], [24, 38]], path: [[[-1, 4], [5, 13], [-6, 0]], [[-3, 1], [-10, -4], 2]],
             pivot: [0.3, 1], flick: [0.1, 0.6], elbow: [0.05, 0.6], fist: 0.75, wander: [1, 5]}
      lag: [0.42, 0.58]
      weight: 4
    # Round a whole kit, with the arms high.
    - both: {at: [[14, 32], [-20, 2], [26, 40]], path: [[[0, 6], [9, 18], -5], [[-5, 0], [-14, -7], 3]],
             pivot: [0.1, 0.7], flick: [0.2, 0.6], elbow: [0.2, 0.7], fist: 0.75, wander: [4, 9]}
      lag: [0.35, 0.65]
      weight: 1.5
    # One hand keeps time at twice the other's pace.
    - right: {at: [[4, 26], [-26, -8], [26, 38]], path: [[0, [5, 11], -3], [0, [-9, -4], 2]], pivot: [0.5, 1],
              flick: [0.2, 0.6], fist: 0.8, wander: [1, 4]}
      left: {at: [[10, 26], [-32, -14], [24, 34]], path: [[0, [8, 16], -4], [0, [-10, -5], 2]], pivot: [0.4, 1],
             flick: [0.2, 0.6], fist: 0.8, wander: [1, 4], rate: 0.5}
      mirrored: 0.3

air guitar:
  tempo: [1.4, 4]
  says:
    - (play|strum|mime|shred on|rock out on|pick|pluck|jam on|mime playing|pretend to play|pretend to strum) (air guitar|the air guitar|an air guitar|the guitar|a guitar|guitar|an imaginary guitar|an invisible guitar|an unseen electric guitar|a pretend guitar)
    - (strum|air-guitar|mime strumming|mimic a guitarist|imitate a guitar player)( chords| invisible strings| the air| like a rock star||)
    - (mime|play|fake|perform) (a guitar solo|guitar riffs|guitar chords)
    - =(air|imaginary|pretend|mimed|invisible|make-believe|phantom|fake) (guitar|bass guitar|guitar solo|guitarist|guitar playing|strumming)
    - =(guitar|guitar strumming|strumming|guitar playing|airguitar)
  styles:
    # The right hand strums before the belly, and the left holds the neck.
    - right: {at: [[0, 17], [-42, -22], [16, 28]], path: [[[-2, 3], [4, 12], 0], [[-2, 4], [-12, -4], 0]],
              elbow: [0.3, 0.9], pivot: [0.5, 1], flick: [0.1, 0.7], fist: 0.55}
      left: {at: [[28, 52], [-30, 2], [16, 34]], path: [[0, 0, 0], [[-2, 2], [-3, 3], 0]], elbow: [0, 0.3],
             aim: [[-6, 2], [0, 10], 0], flick: [0, 0.25], fist: 0.6, wander: [0.5, 4]}
      mirrored: 0.04
      weight: 2
    # The left hand slides along the neck.
    - right: {at: [[0, 17], [-42, -22], [16, 28]], path: [[[-2, 3], [4, 13], 0], [[-2, 4], [-13, -4], 0]],
              elbow: [0.3, 0.9], pivot: [0.4, 1], flick: [0.1, 0.7], fist: 0.55}
      left: {at: [[28, 48], [-26, 2], [16, 34]], path: [[[-9, -3], [-5, -1], 0], [[3, 9], [1, 5], 0]], elbow: [0, 0.3],
             aim: [[-6, 2], [0, 10], 0], flick: [0, 0.2], fist: 0.6, wander: [1, 4], rate: 0.3}
      mirrored: 0.04

both arms wave:
  tempo: [0.8, 2.4]
  says:
    - wave (both|both <their>|<their> two|two|both of <their>|both raised) (arms|hands)( overhead| above <their> head| in the air| for attention| high|||)
    - wave (hello |goodbye |for help |||)with (both arms|both hands|two hands|each hand|left and right hands)( overhead| raised| up| at once| together||)
    - (wave|swing|sway) <their> (arms|hands) (overhead|above <their> head|in the air|over the head)
    - =(two-handed|two-arm|both arms|both hands|double|overhead two-hand) (wave|waving)
  styles:
    - both: {at: [[22, 38], [18, 42], [8, 22]], path: [[[-20, -11], 2, 0], [[11, 20], -4, 0]], pivot: [0.2, 0.9],
             elbow: [0.4, 0.9], fist: 0}
      weight: 2
    # Both to the same side.
    - both: {at: [[22, 38], [14, 42], [8, 22]], path: [[[-18, -11], 0, 0], [[11, 18], -2, 0]], pivot: [0.2, 0.9],
             elbow: [0.4, 0.9], fist: 0}
      lag: 0.5

arm flapping:
  tempo: [0.7, 2.2]
  says:
    - flap (<their>|both|the|both outstretched) arms( like a bird| like wings| up and down| at the sides| as if flying||)
    - (flap|pretend to fly|mime flying|imitate a bird)( with <their> arms| with both arms| like wings|)
    - (beat|move|swing|wave|flutter) (<their>|both) (outstretched |)arms (like wings|up and down like a bird|up and down at the sides)
    - (spread|stretch out|open) (<their>|both) arms (and flaps|and flapping them|and beats them)
    - =(both arms|the arms|outstretched arms) (flap|beat|rise and fall|go up and down) (like wings|at the sides)
    - =(arm|wing|bird-like arm|two-arm) (flapping|flaps|flap)
  styles:
    - both: {at: [[62, 74], [-16, 2], [0, 12]], path: [[0, [16, 28], 0], [-4, [-28, -16], 0]], flick: [0.1, 0.5],
             pivot: 0, fist: 0}

boxing:
  tempo: [0.8, 2.4]
  says:
    - (box|shadowbox|shadow box|spar|punch|jab)( the air| at the camera| with both fists| with alternating fists||)
    - (throw|deliver|land) (punches|jabs|alternating punches|left and right punches|one-two punches|jabs and crosses)( at the air| at the camera||)
    - (hit|strike|punch|fight|trade blows with) (the air|an imaginary opponent|an invisible rival|a shadow)( with each fist in turn| with one fist after the other| with left and right||)
    - =(both fists|the fists|left and right fists) (jab|punch|fly|shoot forward|strike out) (in turn|alternately|one after the other)
    - =(boxing (workout|drill|punches|practice|combination)|boxing|shadow boxing|shadowboxing|air punches|punching|alternating punches|air boxing|a boxer)
  styles:
    - both: {at: [[9, 17], [-8, 8], [18, 24]], elbow: [0.1, 0.5], pivot: 0, flick: 0, fist: 1,
             path: [[0, 0, 0], [0, 0, 2], [[-12, -2], [2, 12], [26, 34]], [-2, 1, 8]]}
      lag: 0.5

right arm raise:
  tempo: [0.4, 1.2]
  says:
    - (raise|lift|put up|stretch up|hoist) (<their>|the|) <right> (arm|hand)( overhead| high| above <their> head| up| to the ceiling|||)( and lowers it| and brings it down| up and down|, then drops it|||)
    - (raise and lower|lift and drop|pump) (<their>|the) <right> arm
    - reach (up|overhead|upwards) with (<their>|the) <right> (arm|hand)
    - =(the|) <right> (arm|hand) (goes up|rises|lifts|shoots up|is raised)( overhead| above the head||)( and comes down| and falls| and back down|)
    - =<right>( |-)(arm|hand) (raise|raises|lift|lifts|raising|up and down|overhead reach)
  styles:
    # Straight up, as in class.
    - right: {at: [[22, 32], [4, 14], [14, 26]], path: [[0, [-34, -26], 6], [0, [28, 38], -8]], pivot: 0, flick: 0,
              elbow: [0.1, 0.5]}
    # Out by the side.
    - right: {at: [[64, 70], [-6, 6], [4, 16]], pivot: 0, flick: 0,
              path: [[-22, [-46, -38], 0], [0, 0, 0], [-26, [42, 50], 0], [0, 0, 0]]}

left arm raise: {like: right arm raise, mirror: true}

side bend:
  tempo: [0.3, 0.9]
  says:
    - (lean|bend|sway|tilt|rock|tip) (<their> upper body |<their> torso |the trunk |at the waist |||)(from side to side|side to side|left and right|sideways|to each side|to one side and then the other)
    - =(side|lateral|sideways|torso side|standing side) (bend|bends|lean|leans|stretch|sway|bending)
    - =(the |)(torso|upper body|body|trunk) (sway|tilts|swaying|leaning side to side|rocking left and right|bends sideways from the waist)
  styles:
    - lean: [11, 17]
    - both: {at: [[17, 21], [-42, -38], [2, 8]], elbow: 1, wander: 0.2}
      lean: [11, 17]
