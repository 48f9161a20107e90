# Stands in for examples/aws. A machine is a file in $MACHINES, and destroy does not remove it: only its tag finds it.

resource "terraform_data" "recorded" {
  provisioner "local-exec" {
    command = "echo ${var.run_id} >\"$MACHINES/i-recorded\""
  }
}

resource "terraform_data" "booting" {
  depends_on = [terraform_data.recorded]

  provisioner "local-exec" {
    command = "echo ${var.run_id} >\"$MACHINES/i-booting\"; exec sleep 600"
  }
}
