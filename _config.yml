title: Geometry of learning neural quantum states
