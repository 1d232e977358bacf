equivalent: {}
missed: {}
