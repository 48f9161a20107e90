package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework-validators/stringvalidator"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/boolplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/float64planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/int32planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/listplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/mapplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/objectplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/schema/validator"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// logical is the common part of a resource that is made once: a refresh reads
// nothing, an update is only stored, and destroying it only forgets it.
type logical struct {
	name     string
	settings settings
	planning *planning
}

func (l *logical) Metadata(_ context.Context, req resource.MetadataRequest, resp *resource.MetadataResponse) {
	resp.TypeName = req.ProviderTypeName + "_" + l.name
}

func (l *logical) Configure(_ context.Context, req resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	// There is no provider data yet during validation.
	l.settings, _ = req.ProviderData.(settings)
}

func (*logical) Read(context.Context, resource.ReadRequest, *resource.ReadResponse) {}

func (*logical) Update(_ context.Context, req resource.UpdateRequest, resp *resource.UpdateResponse) {
	resp.State.Raw = req.Plan.Raw
}

func (l *logical) Delete(context.Context, resource.DeleteRequest, *resource.DeleteResponse) {
	l.planning.beginApply()
}

// A change to a replacing argument makes its resource anew.

func replacingText(required bool, description string) schema.StringAttribute {
	return schema.StringAttribute{
		MarkdownDescription: description,
		Required:            required,
		Optional:            !required,
		Validators:          []validator.String{stringvalidator.LengthAtLeast(1)},
		PlanModifiers:       []planmodifier.String{stringplanmodifier.RequiresReplace()},
	}
}

func replacingBool(description string) schema.Attribute {
	return schema.BoolAttribute{
		MarkdownDescription: description,
		Optional:            true,
		PlanModifiers:       []planmodifier.Bool{boolplanmodifier.RequiresReplace()},
	}
}

func replacingInt(description string, validators ...validator.Int32) schema.Attribute {
	return schema.Int32Attribute{
		MarkdownDescription: description,
		Optional:            true,
		Validators:          validators,
		PlanModifiers:       []planmodifier.Int32{int32planmodifier.RequiresReplace()},
	}
}

func replacingShare(description string) schema.Attribute {
	return schema.Float64Attribute{
		MarkdownDescription: description,
		Optional:            true,
		PlanModifiers:       []planmodifier.Float64{float64planmodifier.RequiresReplace()},
	}
}

func replacingTextMap(description string) schema.Attribute {
	return schema.MapAttribute{
		MarkdownDescription: description,
		ElementType:         types.StringType,
		Optional:            true,
		PlanModifiers:       []planmodifier.Map{mapplanmodifier.RequiresReplace()},
	}
}

func replacingStrings(required bool, description string, validators ...validator.List) schema.Attribute {
	return schema.ListAttribute{
		MarkdownDescription: description,
		ElementType:         types.StringType,
		Required:            required,
		Optional:            !required,
		Validators:          validators,
		PlanModifiers:       []planmodifier.List{listplanmodifier.RequiresReplace()},
	}
}

func replacingObject(of attributes, description string, validators ...validator.Object) schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: description,
		Attributes:          of,
		Optional:            true,
		Validators:          validators,
		PlanModifiers:       []planmodifier.Object{objectplanmodifier.RequiresReplace()},
	}
}

func requiredObject(of attributes, description string) schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: description,
		Attributes:          of,
		Required:            true,
		PlanModifiers:       []planmodifier.Object{objectplanmodifier.RequiresReplace()},
	}
}

// createdObject is an object that Create computes, and that an update keeps.
func createdObject(of attributes, description string) schema.Attribute {
	return schema.SingleNestedAttribute{
		MarkdownDescription: description,
		Attributes:          of,
		Computed:            true,
		PlanModifiers:       []planmodifier.Object{objectplanmodifier.UseStateForUnknown()},
	}
}

// createdText is a string that Create computes, and that an update keeps.
func createdText(description string) schema.Attribute {
	return schema.StringAttribute{
		MarkdownDescription: description,
		Computed:            true,
		PlanModifiers:       []planmodifier.String{stringplanmodifier.UseStateForUnknown()},
	}
}

func createdFloat(description string) schema.Attribute {
	return schema.Float64Attribute{
		MarkdownDescription: description,
		Computed:            true,
		PlanModifiers:       []planmodifier.Float64{float64planmodifier.UseStateForUnknown()},
	}
}
